//! The state of one run.

use std::cell::RefCell;

use fwdcheck_core::Quirks;
use fwdcheck_core::flags::{Invocation, Setting, Stop};

use crate::driver::forwarded::Forwarded;
use crate::driver::options::Options;
use crate::driver::target::Target;

/// What the driver can learn about its input files.
pub trait Objects {
    /// The old model's bundles in an object or archive, as the bundler's `-targets=` named them.
    fn bundles(&self, path: &str) -> &[String];
}

/// One run of the driver. Each module adds the methods of its stage.
pub struct Driver<'a> {
    pub line: &'a Invocation<'a>,
    pub forwarded: Vec<Forwarded<'a>>,
    /// Each item of the `-fsycl-targets=` that counts, with the target that it names.
    pub listed: Vec<(&'a str, Option<Target<'a>>)>,
    pub options: Options<'a>,
    pub quirks: Quirks,
    pub objects: &'a dyn Objects,
    pub warnings: RefCell<Vec<String>>,
}

impl Driver<'_> {
    pub fn is_device_link(&self) -> bool {
        self.line.enables(Setting::DeviceLink)
    }

    pub fn has_relocatable_device_code(&self) -> bool {
        !self.line.disables(Setting::RelocatableDeviceCode)
    }

    /// Whether the step goes far enough to have something to put device code in.
    pub fn makes_code(&self) -> bool {
        self.line.stop != Some(Stop::BeforeCode)
    }
}
