//! A device as the user names it: by ocloc's name, the name on the box, or a PCI id.

use std::fmt;

use fwdcheck_core::devices::targets::{Arch, INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::devices::{IpVersion, OclocRelease, chip_of_card};
use fwdcheck_core::{Triple, nearest};
use fwdcheck_ocloc::{Ocloc, select_devices};
use fwdcheck_runtime::Gpu;

use crate::Device;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    /// As the user wrote it; for one of a family, ocloc's name.
    pub typed: String,
    pub kind: WantedKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WantedKind {
    Gpu(IpVersion),
    Cpu,
    /// An NVIDIA or AMD GPU.
    Vendor(Arch),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{typed}` is no known device{}", match nearest {
    Some(name) => format!("; did you mean `{name}`?"),
    None => "; a GPU that is newer than fwdcheck goes by its IP version, such as 12.60.7".to_owned(),
})]
pub struct UnknownDevice {
    typed: String,
    nearest: Option<&'static str>,
}

/// The GPUs that ocloc, or the driver, means by a name, a family, a range or an IP version.
pub fn gpus_named(name: &str) -> Option<Vec<IpVersion>> {
    let name = name.strip_prefix(INTEL_GPU_PREFIX).unwrap_or(name);
    let name = IntelGpu::named(name).map_or(name, |gpu| gpu.name);
    let version = name.replace('_', ".").parse().ok().map(|ip| vec![ip]);
    let gpus = version.or_else(|| {
        Ocloc::models()
            .iter()
            .find_map(|it| select_devices(it, name).ok())
    })?;
    Some(gpus.into_iter().map(IpVersion::usual).collect())
}

impl Wanted {
    /// Reads a list with commas, or with spaces between names of one word, in any letter case.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, UnknownDevice> {
        let mut all = Vec::new();
        for item in list.split(',').map(str::trim).filter(|it| !it.is_empty()) {
            let each = || {
                item.split_whitespace()
                    .map(|it| Self::named(it).ok_or_else(|| UnknownDevice::new(it)))
                    .collect()
            };
            let named: Vec<_> = Self::named(item).map_or_else(each, |it| Ok(vec![it]))?;
            for one in named.into_iter().flatten() {
                all.extend((!all.contains(&one)).then_some(one));
            }
        }
        if all.is_empty() {
            Err(UnknownDevice::new(list))
        } else {
            Ok(all)
        }
    }

    fn named(typed: &str) -> Option<Vec<Self>> {
        let name = typed.to_ascii_lowercase();
        let kinds = match Arch::named(&name).or_else(|| Arch::of_target(&name)) {
            Some(arch @ (Arch::Nvidia(_) | Arch::Amd(_))) => vec![WantedKind::Vendor(arch)],
            _ if name == "cpu" || name == Triple::Cpu.short_name() => vec![WantedKind::Cpu],
            _ => {
                // Build scripts also write a chip behind its family: `xe-pvc`.
                let of_family = || {
                    let (family, chip) = name.split_once('-')?;
                    gpus_named(chip).filter(|_| family.starts_with("xe"))
                };
                let gpus = chip_of_card(&name)
                    .and_then(gpus_named)
                    .or_else(|| gpus_named(&name))
                    .or_else(of_family)?;
                let mut sold = Vec::from_iter(
                    gpus.into_iter()
                        .map(|ip| WantedKind::Gpu(Gpu::of_chip(ip).map_or(ip, |it| it.ip))),
                );
                sold.dedup();
                sold
            }
        };
        let name_of = |kind| match kind {
            WantedKind::Gpu(ip) if kinds.len() > 1 => Gpu::of_chip(ip)
                .map_or_else(|| Device::from(ip).to_string(), |it| it.name.to_owned()),
            _ => typed.to_owned(),
        };
        let wanted = |&kind| Self {
            typed: name_of(kind),
            kind,
        };
        Some(kinds.iter().map(wanted).collect())
    }

    /// Nothing unless the GPU driver has it.
    pub fn gpu(&self) -> Option<&'static Gpu> {
        match self.kind {
            WantedKind::Gpu(ip) => Gpu::of_chip(ip),
            _ => None,
        }
    }

    /// The name by which a baseline knows it.
    pub fn name(&self) -> String {
        match self.kind {
            WantedKind::Gpu(ip) => Device::from(ip).to_string(),
            WantedKind::Cpu => Triple::Cpu.short_name().to_owned(),
            WantedKind::Vendor(arch) => arch.to_string(),
        }
    }
}

impl From<&Gpu> for Wanted {
    fn from(gpu: &Gpu) -> Self {
        Self {
            typed: gpu.name.to_owned(),
            kind: WantedKind::Gpu(gpu.ip),
        }
    }
}

/// Its name in a sentence: a card as the user named it, beside ocloc's name.
impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.gpu(), self.kind) {
            (Some(gpu), _) if self.typed != gpu.name && chip_of_card(&self.typed).is_some() => {
                write!(f, "{} ({})", self.typed, gpu.name)
            }
            (Some(gpu), _) => gpu.fmt(f),
            (_, WantedKind::Gpu(ip)) => f.write_str(&Device::from(ip).in_words()),
            (_, WantedKind::Cpu) => f.write_str("the CPU"),
            (_, WantedKind::Vendor(arch)) => arch.fmt(f),
        }
    }
}

impl UnknownDevice {
    fn new(typed: &str) -> Self {
        let typed = typed.to_ascii_lowercase();
        let catalogues = OclocRelease::ALL.map(OclocRelease::catalogue);
        let names = catalogues
            .iter()
            .flat_map(|it| it.devices())
            .flat_map(|it| it.names.iter().map(String::as_str));
        let nearest = nearest(
            typed.strip_prefix(INTEL_GPU_PREFIX).unwrap_or(&typed),
            names.chain(Gpu::all().iter().map(|it| it.card)),
        );
        Self { typed, nearest }
    }
}
