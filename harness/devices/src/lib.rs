//! Intel GPU names, IP versions, PCI ids and SYCL targets, as data.
pub mod targets;
