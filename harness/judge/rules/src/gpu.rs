//! The ocloc model, in the terms of the rules.

use fwdcheck_core::devices::targets::has_native_bfloat16;
use fwdcheck_core::devices::{IpVersion, OclocQuirk, Product};
pub use fwdcheck_ocloc::Build;
use fwdcheck_ocloc::{Ocloc, Refusal, select_devices};

use crate::Device;

/// The number of values that an option takes. The newest release knows every option.
pub fn arity(option: &str) -> usize {
    fwdcheck_ocloc::arity(Ocloc::usual(), option).unwrap_or(0)
}

/// Each option of an ocloc call with its values.
pub fn options<'t, 'a>(args: &'t [&'a str]) -> impl Iterator<Item = &'t [&'a str]> {
    let groups = fwdcheck_ocloc::group(Ocloc::usual(), args);
    groups.map(|group| &args[group.index..=group.index + group.values.len()])
}

/// Whether a later value of this option, other than `-device`, replaces an earlier one.
pub fn keeps_last(option: &str) -> bool {
    arity(option) == 1 && !matches!(option, "-device" | "-options" | "-internal_options")
}

/// Whether repeated `-options` add up.
pub fn joins_options(ocloc: &Ocloc) -> bool {
    !ocloc.has(OclocQuirk::LastOptionsWin)
}

/// What ocloc builds, or its refusal.
pub fn compile(args: &[&str], ocloc: &Ocloc) -> Result<Vec<Build>, Refusal> {
    fwdcheck_ocloc::compile(ocloc, args)
}

/// Whether `-device_options ADDRESSEE` reaches any device of `-device DEVICE`, unless ocloc refuses.
pub fn device_options_apply(addressee: &str, device: &str, ocloc: &Ocloc) -> Option<bool> {
    let args = ["-device", device, "-device_options", addressee, "-DPROBE"];
    let builds = compile(&args, ocloc).ok()?;
    Some(builds.iter().any(|build| !build.options.is_empty()))
}

/// "DG1 and PVC".
pub fn in_words(gpus: impl IntoIterator<Item = IpVersion>) -> String {
    let mut devices: Vec<_> = gpus.into_iter().map(Device::from).collect();
    devices.dedup();
    Device::list_in_words(&devices)
}

pub fn is_dg2(ip: IpVersion) -> bool {
    ip.product() == Some(Product::DG2)
}

pub fn converts_bfloat16(ip: IpVersion) -> bool {
    has_native_bfloat16(ip.architecture(), ip.release())
}

/// Whether they differ in their stepping at most.
pub fn is_same_chip(a: IpVersion, b: IpVersion) -> bool {
    a.with_revision(0) == b.with_revision(0)
}

/// Whether two `-device` values name the same devices.
pub fn are_same(a: &str, b: &str, ocloc: &Ocloc) -> bool {
    a == b || Selection::of(a, ocloc) == Selection::of(b, ocloc)
}

/// The devices that a `-device` value names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection<'a> {
    /// Sorted, each once.
    Known(Vec<IpVersion>),
    Unknown(&'a str),
}

impl<'a> Selection<'a> {
    /// A device that `ocloc` has dropped, or does not know yet, still is a device.
    pub fn of(value: &'a str, ocloc: &Ocloc) -> Self {
        let others = Ocloc::models()
            .iter()
            .filter(|other| !std::ptr::eq(*other, ocloc));
        let mut releases = [ocloc].into_iter().chain(others);
        match releases.find_map(|release| select_devices(release, value).ok()) {
            Some(mut gpus) => {
                gpus.sort_unstable();
                gpus.dedup();
                Self::Known(gpus)
            }
            None => Self::Unknown(value),
        }
    }

    pub fn gpus(&self) -> &[IpVersion] {
        match self {
            Self::Known(gpus) => gpus,
            Self::Unknown(_) => &[],
        }
    }

    pub fn devices(&self) -> Vec<Device> {
        match self {
            Self::Known(gpus) => gpus.iter().copied().map(Device::from).collect(),
            Self::Unknown(value) => vec![Device::as_typed(value)],
        }
    }

    /// The one device, or for a list its `value`.
    pub fn as_one_device(&self, value: &str) -> Device {
        match self.gpus() {
            [ip] if ip.name().is_some() || value.contains('.') => Device::from(*ip),
            _ => Device::as_typed(value),
        }
    }

    pub fn in_words(&self) -> String {
        Device::list_in_words(&self.devices())
    }
}
