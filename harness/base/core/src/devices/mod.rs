//! Intel GPU names, IP versions, PCI ids and SYCL targets, as data.

pub mod targets;

mod cards;
mod catalogue;
mod ip_version;
mod lookup;
mod ocloc_release;

pub use cards::chip_of_card;
pub use catalogue::{Catalogue, Device, Group, GroupKind, NewGpu, PciId, Product, fold_name};
pub use ip_version::{InvalidIpVersion, IpVersion};
pub use ocloc_release::{OclocQuirk, OclocRelease, UnknownOclocRelease};
