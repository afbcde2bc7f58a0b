//! The value of `-device`, in all the ways that people write it.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::select;

use super::gpus::{self, Gpu};
use super::odds::{pick, weighted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Name,
    IpVersion,
    /// `0x0BD5`
    PciId,
    /// `0xbd5`
    ShortPciId,
    Underscores,
    UpperCase,
    Capitalised,
    /// The IP version as one integer.
    Packed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceName {
    Gpu {
        gpu: &'static Gpu,
        spelling: Spelling,
        /// Selects among the GPU's names or ids.
        variant: u8,
    },
    /// A family, a range or something that names no device.
    Other(&'static str),
}

/// One name, or several with commas between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceList(pub Vec<DeviceName>);

#[rustfmt::skip]
const FAMILIES: &[&str] = &[
    "dg2", "bmg", "xe-hpg", "xe-hpc", "xe_hpg", "xe-lpg", "xe2", "gen12lp", "mtl", "ptl", "XE-HPC",
];
#[rustfmt::skip]
const RANGES: &[&str] = &[
    "tgllp:rkl", "dg1:acm-g10", ":rkl", "12.0.0:12.10.0", "xe-hpg:xe-hpc", "dg1:pvc", "ptl-h:", "*",
];
#[rustfmt::skip]
const UNKNOWN: &[&str] = &[
    "unknown_arch", "0xFFFF", "99.1.0", "12.60", "pvc:dg1:rkl", "20.1.4", "12_55_8", "12", "pvcx", "",
];

#[derive(Clone, Copy, Debug)]
enum Kind {
    Gpu(Spelling),
    OneOf(&'static [&'static str]),
}

const KINDS: &[(u32, Kind)] = &[
    (40, Kind::Gpu(Spelling::Name)),
    (16, Kind::Gpu(Spelling::IpVersion)),
    (8, Kind::Gpu(Spelling::PciId)),
    (4, Kind::Gpu(Spelling::ShortPciId)),
    (6, Kind::Gpu(Spelling::Underscores)),
    (3, Kind::Gpu(Spelling::UpperCase)),
    (1, Kind::Gpu(Spelling::Capitalised)),
    (1, Kind::Gpu(Spelling::Packed)),
    (8, Kind::OneOf(FAMILIES)),
    (4, Kind::OneOf(RANGES)),
    (4, Kind::OneOf(UNKNOWN)),
];

fn device_name() -> impl Strategy<Value = DeviceName> {
    let gpus = select(gpus::weighted(|_| true));
    (weighted(KINDS), gpus, any::<u8>()).prop_map(|(kind, gpu, variant)| match kind {
        Kind::Gpu(spelling) => DeviceName::Gpu {
            gpu,
            spelling,
            variant,
        },
        Kind::OneOf(names) => DeviceName::Other(pick(names, variant)),
    })
}

/// Names, IP versions and PCI ids in any case, families, ranges, unknown names, and lists of them.
pub fn device_list() -> impl Strategy<Value = DeviceList> {
    const LENGTHS: &[(u32, usize)] = &[(15, 1), (3, 2), (2, 3)];
    let names = proptest::array::uniform3(device_name());
    (weighted(LENGTHS), names).prop_map(|(length, mut names)| {
        // Alone, the empty name would make the next option the value of `-device`.
        if length == 1 && names[0] == DeviceName::Other("") {
            names[0] = DeviceName::Other(UNKNOWN[0]);
        }
        DeviceList(names[..length].to_vec())
    })
}

impl DeviceList {
    /// Writes each GPU in another way that names the same stepping.
    pub fn respell(&mut self) {
        for name in &mut self.0 {
            if let DeviceName::Gpu { spelling, .. } = name {
                *spelling = match spelling {
                    Spelling::Name => Spelling::IpVersion,
                    Spelling::PciId => Spelling::ShortPciId,
                    Spelling::ShortPciId => Spelling::PciId,
                    _ => Spelling::Name,
                };
            }
        }
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (gpu, spelling, variant) = match *self {
            Self::Other(text) => return f.write_str(text),
            Self::Gpu {
                gpu,
                spelling,
                variant,
            } => (gpu, spelling, variant),
        };
        // The first name is the one that people use.
        let name = pick(gpu.names, variant.saturating_sub(160));
        let pci_id = (!gpu.pci_ids.is_empty()).then(|| pick(gpu.pci_ids, variant));
        match (spelling, pci_id) {
            (Spelling::PciId, Some(id)) => write!(f, "0x{id:04X}"),
            (Spelling::ShortPciId, Some(id)) => write!(f, "0x{id:x}"),
            (Spelling::IpVersion | Spelling::PciId | Spelling::ShortPciId, _) => {
                f.write_str(gpu.ip_version)
            }
            (Spelling::Name, _) => f.write_str(name),
            (Spelling::Underscores, _) => f.write_str(&name.replace('-', "_")),
            (Spelling::UpperCase, _) => f.write_str(&name.to_uppercase()),
            (Spelling::Capitalised, _) => write!(f, "{}{}", name[..1].to_uppercase(), &name[1..]),
            (Spelling::Packed, _) => {
                let parts = gpu.ip_version.split('.').flat_map(str::parse::<u32>);
                let fields = parts.zip([22, 14, 0]).map(|(part, shift)| part << shift);
                write!(f, "{}", fields.sum::<u32>())
            }
        }
    }
}

impl fmt::Display for DeviceList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, name) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_str(",")?;
            }
            name.fmt(f)?;
        }
        Ok(())
    }
}
