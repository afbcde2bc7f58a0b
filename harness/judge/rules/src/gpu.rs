//! The ocloc model, in the terms of the rules.

use fwdcheck_core::Triple;
use fwdcheck_core::devices::{IpVersion, OclocQuirk, Product};
pub use fwdcheck_ocloc::{Build, compile};
use fwdcheck_ocloc::{Ocloc, select_devices};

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

/// Whether `-device_options ADDRESSEE` reaches any device of `-device DEVICE`, unless ocloc refuses.
pub fn device_options_apply(addressee: &str, device: &str, ocloc: &Ocloc) -> Option<bool> {
    let args = ["-device", device, "-device_options", addressee, "-DPROBE"];
    let builds = compile(ocloc, &args).ok()?;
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

/// The GPUs that a `-device` value names, sorted. Empty if no ocloc knows it.
pub fn named(value: &str, ocloc: &Ocloc) -> Vec<IpVersion> {
    // A device that `ocloc` has dropped, or does not know yet, still is a device.
    let others = Ocloc::models()
        .iter()
        .filter(|it| !std::ptr::eq(*it, ocloc));
    let mut releases = [ocloc].into_iter().chain(others);
    let found = releases.find_map(|release| select_devices(release, value).ok());
    let mut gpus = found.unwrap_or_default();
    gpus.sort_unstable();
    gpus.dedup();
    gpus
}

/// [`named`], or else the value as it is typed.
pub fn devices(value: &str, ocloc: &Ocloc) -> Vec<Device> {
    match &named(value, ocloc)[..] {
        [] => vec![Device::as_typed(value)],
        gpus => gpus.iter().copied().map(Device::from).collect(),
    }
}

/// The one GPU of a `-device` value, or for a list that value. Without one, the receiver of `triple`.
pub fn receiver(triple: Triple, value: Option<&str>, ocloc: &Ocloc) -> Device {
    let Some(value) = value else {
        return triple.into();
    };
    match named(value, ocloc)[..] {
        [ip] if ip.name().is_some() || value.contains('.') => ip.into(),
        _ => Device::as_typed(value),
    }
}

/// The GPUs of a `-device` value, or its text if it is unknown. Equal values name the same devices.
pub type Selection<'a> = Result<Vec<IpVersion>, &'a str>;

pub fn selection<'a>(value: &'a str, ocloc: &Ocloc) -> Selection<'a> {
    Some(named(value, ocloc))
        .filter(|it| !it.is_empty())
        .ok_or(value)
}

/// Whether two `-device` values name the same devices.
pub fn are_same(a: &str, b: &str, ocloc: &Ocloc) -> bool {
    a == b || selection(a, ocloc) == selection(b, ocloc)
}
