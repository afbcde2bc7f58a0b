//! Which NVIDIA or AMD GPUs an image is for.

use std::collections::BTreeSet;

use fwdcheck_core::program::ArchName;

use crate::bundle::{Entry, arch_of_id};
use crate::error::{Result, damaged};
use crate::window::Window;

/// A fatbin is a header and a run of entries, each a header and its PTX or cubin.
pub fn fatbin_archs(fatbin: &Window) -> Result<Option<ArchName>> {
    let mut rest = fatbin.part(fatbin.u16(6)?.into(), fatbin.u64(8)?)?;
    let mut archs = BTreeSet::new();
    while rest.len() > 0 {
        archs.insert(format!("sm_{}", rest.u32(28)?));
        let len = u64::from(rest.u32(4)?).saturating_add(rest.u64(8)?);
        if len == 0 {
            return Err(damaged("an entry of a fatbin has no length"));
        }
        rest = rest.rest(len)?;
    }
    Ok(joined(archs))
}

pub fn bundle_archs(entries: &[Entry]) -> Option<ArchName> {
    let for_devices = entries.iter().filter(|it| !it.id.starts_with("host-"));
    let archs = for_devices.filter_map(|entry| arch_of_id(&entry.id));
    joined(archs.map(|arch| arch.to_string()).collect())
}

fn joined(archs: BTreeSet<String>) -> Option<ArchName> {
    ArchName::parse(&Vec::from_iter(archs).join(","))
}
