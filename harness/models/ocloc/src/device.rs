//! One device: what its spelling means, and which `-device_options` keys reach it.

use foldhash::HashMap;
use fwdcheck_core::devices::{Catalogue, Device, IpVersion, OclocQuirk, Product, fold_name};

use crate::{Ocloc, Refusal, numbers};

/// The device that is built for a `-device` value that names just one.
pub fn resolve(ocloc: &Ocloc, typed: &str, revision: Option<i32>) -> Result<IpVersion, Refusal> {
    usual(ocloc, typed)
        .filter(|_| revision.is_none())
        .map_or_else(|| read(ocloc, typed, revision), Ok)
}

/// What [`resolve`] makes of a name or a version of one device, worked out once. Nothing for any other text.
pub fn usual(ocloc: &Ocloc, typed: &str) -> Option<IpVersion> {
    ocloc
        .usual_spellings
        .get_or_init(|| usual_spellings(ocloc))
        .get(typed)
        .copied()
}

fn usual_spellings(ocloc: &Ocloc) -> HashMap<String, IpVersion> {
    let catalogue = ocloc.catalogue();
    let of_device = |it: &Device| {
        Vec::from_iter(
            it.names
                .iter()
                .chain([&it.version])
                .flat_map(|it| [it.clone(), it.replace('-', "_")]),
        )
    };
    let single = catalogue
        .devices()
        .iter()
        .flat_map(of_device)
        .filter(|it| catalogue.group(&fold_name(it)).is_none());
    single
        .filter_map(|typed| read(ocloc, &typed, None).ok().map(|ip| (typed, ip)))
        .collect()
}

fn read(ocloc: &Ocloc, typed: &str, revision: Option<i32>) -> Result<IpVersion, Refusal> {
    let catalogue = ocloc.catalogue();
    let name = fold_name(typed);
    let revision = revision.filter(|_| !ocloc.has(OclocQuirk::RevisionIgnored));
    let id = if ocloc.has(OclocQuirk::IdsAsTyped) {
        typed
    } else {
        &name
    };
    let device = match numbers::pci_id(id)? {
        Some(id) => catalogue.by_pci_id(id),
        // With -revision_id, only an id or a product's name will do.
        None if revision.is_some() => None,
        None => by_name_or_version(ocloc, &name)?,
    };
    let device = device.or_else(|| catalogue.by_product_name(typed));
    let device =
        device.filter(|it| !is_legacy(ocloc, it.ip) || name == typed || name.starts_with("0x"));
    let device = device.ok_or_else(|| Refusal::UnknownDevice {
        release: ocloc.release,
        device: typed.to_owned(),
    })?;
    Ok(revision
        .map_or(device, |it| stepping(catalogue, device, it))
        .ip)
}

/// Whether the legacy library builds it.
pub fn is_legacy(ocloc: &Ocloc, ip: IpVersion) -> bool {
    ocloc.has(OclocQuirk::LegacyLibrary) && ip.architecture() < 12
}

/// The version that folded text spells, whether or not a device has it.
pub fn version(ocloc: &Ocloc, name: &str) -> Result<Option<IpVersion>, Refusal> {
    match ocloc.has(OclocQuirk::DottedVersionsOnly) {
        false => numbers::any_version(name),
        true => numbers::dotted_version(name),
    }
}

pub fn by_name_or_version<'a>(ocloc: &'a Ocloc, name: &str) -> Result<Option<&'a Device>, Refusal> {
    let catalogue = ocloc.catalogue();
    Ok(match version(ocloc, name)? {
        Some(ip) => catalogue.by_ip(ip),
        None => catalogue.by_name(name),
    })
}

/// `-revision_id` picks another stepping of DG2 and PVC only, and only one that exists.
fn stepping<'a>(catalogue: &'a Catalogue, device: &'a Device, revision: i32) -> &'a Device {
    let revision = match device.product {
        Product::DG2 => revision,
        Product::PVC => revision & 0b111,
        _ => return device,
    };
    let ip = device.ip.with_revision(revision.cast_unsigned());
    catalogue.by_ip(ip).unwrap_or(device)
}

/// Refuses a `-device_options` key that is no name or version of one device. An id will not do.
pub fn check_key(ocloc: &Ocloc, key: &str) -> Result<(), Refusal> {
    let name = fold_name(key);
    by_name_or_version(ocloc, &name)?
        .or_else(|| ocloc.catalogue().by_product_name(&name))
        .map(|_| ())
        .ok_or_else(|| Refusal::UnknownDeviceOptionsKey(key.to_owned()))
}

/// The `-device_options` keys whose options a device gets, in the order in which it gets them.
///
/// Keys are compared as text, so most spellings of the very same device do not match.
pub fn matching_keys<'a>(
    ocloc: &'a Ocloc,
    typed: &'a str,
    revision: Option<i32>,
) -> Result<Vec<&'a str>, Refusal> {
    let name = fold_name(typed);
    let version_key = |device: &'a Device| {
        revision
            .is_none_or(|revision| revision.cast_unsigned() == device.ip.revision())
            .then_some(device.version.as_str())
    };
    let mut keys = Vec::with_capacity(2);
    keys.push(typed);
    if let Some(id) = numbers::pci_id(&name)? {
        let devices = ocloc.catalogue().devices().iter();
        for device in devices.filter(|device| device.pci_ids.contains(&id)) {
            keys.extend(device.names.iter().map(String::as_str));
            keys.extend(version_key(device));
        }
    } else if let Some(device) = by_name_or_version(ocloc, &name)? {
        keys.extend(if name.contains('.') {
            device.name()
        } else {
            version_key(device)
        });
    }
    Ok(keys)
}
