//! What befalls one source's device code.

use crate::Device;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFault {
    /// The step that compiles it.
    pub step: usize,
    pub loss: Loss,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Loss {
    /// Other sources are compiled for these.
    NotCompiled { devices: Vec<Device>, has_jit: bool },
    /// The link leaves out its code for `targets`, as `-fsycl-targets=` would list them.
    LeftOut {
        targets: String,
        is_all: bool,
        why: Omission,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Omission {
    Archived,
    Unlisted { needs_device: bool },
    SpirvInArchive,
    ExactName,
}
