//! The one `-device` parser of the reference toolchain: which GPUs does an ocloc call build?
//!
//! It never refuses or rewrites a value, since judging it is ocloc's job. A value that it cannot
//! read selects nothing, and every decision then takes its safe default.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use fwdcheck_core::devices::targets::{INTEL_GPUS, IntelGpu};
use fwdcheck_core::devices::{
    Catalogue, Device, IpVersion, OclocRelease, PciId, Product, fold_name,
};
use fwdcheck_core::words::{Word, copy, items};
use fwdcheck_core::{Arg, Quirk, Quirks, Triple};

use crate::backend::implied::PvcNames;
use crate::backend::options::last_device;

#[derive(Clone, Debug)]
struct Member {
    device: &'static Device,
    /// A name under which ocloc, which compares them as text, gives it `-device_options`.
    key: Arg,
}

impl Member {
    /// A group leaves out the early steppings.
    fn sold(device: &'static Device) -> Option<Self> {
        let key = device.names.first()?.into();
        Some(Self { device, key })
    }

    fn stepping(device: &'static Device) -> Option<Self> {
        let key = device.name()?.into();
        Some(Self { device, key })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selection(Vec<Member>);

impl Selection {
    /// The devices of a call with these options: the last `-device`, or else the bound arch.
    pub fn of(arch: Option<&str>, tokens: &[Word<'_>]) -> Self {
        let Some(value) = last_device(tokens).or(arch) else {
            return Self::default();
        };
        let mut catalogues = OclocRelease::ALL.into_iter().map(OclocRelease::catalogue);
        let found = catalogues.find_map(|catalogue| members(catalogue, value));
        Self(found.unwrap_or_default())
    }

    /// None, for any other backend than ocloc.
    pub fn of_call(triple: Triple, arch: Option<&str>, tokens: &[Word<'_>]) -> Self {
        if triple == Triple::Gpu {
            Self::of(arch, tokens)
        } else {
            Self::default()
        }
    }

    fn all(&self, holds: impl Fn(&Device) -> bool) -> bool {
        !self.0.is_empty() && self.0.iter().all(|member| holds(member.device))
    }

    pub fn is_only_pvc(&self) -> bool {
        self.all(|device| device.ip.is_pvc())
    }

    pub fn is_only_dg2(&self) -> bool {
        self.all(|device| device.product == Product::DG2)
    }

    pub fn has_native_bfloat16(&self, quirks: Quirks) -> bool {
        if quirks.has(Quirk::NativeBfloat16UpToPvc) {
            return self.is_only_pvc();
        }
        self.all(|device| device.ip.has_native_bfloat16())
    }

    /// The names that reach each build for a stepping of PVC exactly once.
    pub fn pvc_names(&self) -> PvcNames {
        let steppings = || self.0.iter().filter(|member| member.device.ip.is_pvc());
        let mut names: Vec<String> = Vec::new();
        for Member { device, key } in steppings() {
            // An IP version as the key reaches every other spelling too.
            let is_version =
                |other: &&Member| other.device.ip == device.ip && other.key.contains('.');
            let name = steppings()
                .find(is_version)
                .map_or(key, |member| &member.key);
            if !names.iter().any(|it| it == name) {
                names.push(name.to_string());
            }
        }
        PvcNames {
            default: names.clone(),
            chosen: names,
        }
    }

    /// The driver's target for each device, or none at all if one has no target.
    pub fn targets(&self) -> Vec<&'static IntelGpu> {
        let mut targets = Vec::new();
        for member in &self.0 {
            let Some(gpu) = target_of(member.device.ip) else {
                return Vec::new();
            };
            if !targets.contains(&gpu) {
                targets.push(gpu);
            }
        }
        targets
    }
}

/// A target stands for every stepping of its chip.
fn target_of(ip: IpVersion) -> Option<&'static IntelGpu> {
    static BY_CHIP: LazyLock<HashMap<IpVersion, &IntelGpu>> = LazyLock::new(|| {
        let of_chip = |gpu: &'static IntelGpu| Some((gpu.ip()?.with_revision(0), gpu));
        INTEL_GPUS.iter().filter_map(of_chip).collect()
    });
    BY_CHIP.get(&ip.with_revision(0)).copied()
}

fn members(catalogue: &'static Catalogue, value: &str) -> Option<Vec<Member>> {
    if value == "*" || value.contains(':') {
        return range(catalogue, if value == "*" { ":" } else { value });
    }
    let mut members = Vec::with_capacity(4);
    let mut seen = HashSet::default();
    for item in items(value, b',').filter(|item| item.len() == value.len() || seen.insert(*item)) {
        let name = fold_name(item);
        match catalogue.group(&name) {
            Some(group) => members.extend(catalogue.members(group).iter().filter_map(Member::sold)),
            None => members.push(single(catalogue, item, &name)?),
        }
    }
    Some(members)
}

fn single(catalogue: &'static Catalogue, typed: &str, name: &str) -> Option<Member> {
    if let Some(digits) = name.strip_prefix("0x") {
        let id = PciId(u16::from_str_radix(digits, 16).ok()?);
        // An id is no key, but the name of any stepping that shares it is.
        let sharing = catalogue
            .devices()
            .iter()
            .filter(|device| device.pci_ids.contains(&id));
        let device = catalogue.by_pci_id(id)?;
        let key = sharing
            .flat_map(|device| &device.names)
            .next()
            .map_or_else(|| device.version.as_str().into(), Arg::from);
        return Some(Member { device, key });
    }
    let device = match version(name) {
        Some(ip) => catalogue.by_ip(ip),
        None => catalogue
            .by_name(name)
            .or_else(|| catalogue.by_product_name(name)),
    };
    Some(Member {
        device: device?,
        key: copy(typed),
    })
}

/// An IP version, dotted or as one integer.
fn version(text: &str) -> Option<IpVersion> {
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    text.parse()
        .map(IpVersion::from_bits)
        .ok()
        .or_else(|| text.parse().ok())
}

/// `from:to` in either order, `from:` or `:to`, between two devices or two groups.
fn range(catalogue: &'static Catalogue, value: &str) -> Option<Vec<Member>> {
    let ends: Vec<_> = value
        .split(':')
        .filter(|end| !end.is_empty())
        .map(fold_name)
        .collect();
    let mut of_groups = false;
    let mut bounds = Vec::new();
    for end in &ends {
        if let Some(group) = catalogue.group(end) {
            of_groups = true;
            bounds.extend(catalogue.members(group).iter().map(|device| device.ip));
        } else {
            bounds.push(version(end).or_else(|| Some(catalogue.by_name(end)?.ip))?);
        }
    }
    let is_open = ends.len() < 2;
    let (from_oldest, to_newest) = (
        is_open && value.starts_with(':'),
        is_open && !value.starts_with(':'),
    );
    let low = bounds.iter().min().filter(|_| !from_oldest);
    let high = bounds.iter().max().filter(|_| !to_newest);
    let is_within = |it: &&Device| {
        low.is_none_or(|low| it.ip >= *low) && high.is_none_or(|high| it.ip <= *high)
    };
    let devices = catalogue.devices().iter().filter(is_within);
    let member = if of_groups {
        Member::sold
    } else {
        Member::stepping
    };
    Some(devices.filter_map(member).collect())
}

#[cfg(test)]
mod tests {
    use fwdcheck_core::words::split_gnu_borrowed;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("-device dg1 -device pvc", &["pvc"], &["pvc"])]
    #[case("-device pvc -device dg1", &[], &["dg1"])]
    #[case("-device 12.60.7,DG1", &["12.60.7"], &["pvc", "dg1"])]
    #[case("-device 0x0BD5", &["pvc"], &["pvc"])]
    #[case("-device 0x0BD0", &["pvc-sdv"], &["pvc"])]
    #[case("-device pvc,PVC -revision_id 3", &["pvc", "PVC"], &["pvc"])]
    #[case("-device pvc,12.60.7", &["12.60.7"], &["pvc"])]
    #[case("-device xe-hpc", &["pvc-sdv", "pvc"], &["pvc"])]
    #[case("-device rkl:tgl", &[], &["tgllp", "rkl"])]
    #[case("-device :rkl", &[], &["tgllp", "rkl"])]
    #[case("-device skl", &[], &["skl"])]
    #[case("-device pvc,unknown_arch", &[], &[])]
    #[case("-options -device pvc", &[], &[])]
    fn decisions_follow_the_devices_built(
        #[case] options: &str,
        #[case] pvc: &[&str],
        #[case] targets: &[&str],
    ) {
        let selection = Selection::of(None, &split_gnu_borrowed(options));
        assert_eq!(selection.pvc_names().default, pvc);
        let names = Vec::from_iter(selection.targets().iter().map(|gpu| gpu.name));
        assert_eq!(names, targets);
    }
}
