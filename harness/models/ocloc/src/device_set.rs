//! `-device` values that ask for a fat binary: lists, groups, ranges and `*`.
//!
//! ocloc turns such a value into spellings of single devices, and then compiles once for each.

use fwdcheck_core::devices::{Catalogue, Device, GroupKind, IpVersion, OclocQuirk, fold_name};
use fwdcheck_core::words::items;

use crate::{Ocloc, Refusal, device, numbers};

const MAX_DEVICES: usize = 1024;
const OLDEST: IpVersion = IpVersion::from_bits(0);
const NEWEST: IpVersion = IpVersion::from_bits(u32::MAX);

pub fn is_fat(ocloc: &Ocloc, value: &str) -> bool {
    value.bytes().any(|it| matches!(it, b'*' | b':' | b','))
        || ocloc.catalogue().group(&fold_name(value)).is_some()
}

/// The spellings that ocloc compiles for, at least one.
pub fn expand<'a>(ocloc: &'a Ocloc, value: &'a str) -> Result<Vec<&'a str>, Refusal> {
    let members = match items(value, b',').next() {
        _ if value == "*" => steppings(ocloc.catalogue(), OLDEST, NEWEST),
        Some(first) if first.contains(':') => range(ocloc, value, first)?,
        _ => list(ocloc, value)?,
    };
    if members.is_empty() {
        return Err(Refusal::EmptySelection(value.to_owned()));
    }
    Ok(members)
}

fn list<'a>(ocloc: &'a Ocloc, value: &'a str) -> Result<Vec<&'a str>, Refusal> {
    let catalogue = ocloc.catalogue();
    let folds_names = !ocloc.has(OclocQuirk::ListsTakeNoUnderscores);
    let mut members = Vec::new();
    for item in items(value, b',') {
        let name = fold_name(item);
        let mut add_once = |member| {
            if !members.contains(&member) {
                members.push(member);
            }
        };
        if let Some(group) = catalogue.group(&name) {
            sold(catalogue.members(group)).for_each(add_once);
        } else if ocloc.has(OclocQuirk::NoOlderOcloc) {
            device::by_name_or_version(ocloc, &name)?
                .ok_or_else(|| Refusal::UnknownListItem(item.to_owned()))?;
            members.push(item);
        } else if catalogue
            .by_name(if folds_names { &name } else { item })
            .is_some()
            || unchecked_version(item)?.is_some()
        {
            // Without folding, `acm_g10` is refused, and `adl_p` passes as a product.
            add_once(item);
        } else if catalogue.by_product_name(&name).is_some() {
            members.push(item);
        } else {
            return Err(Refusal::UnknownListItem(name.into_owned()));
        }
        if members.len() > MAX_DEVICES {
            return Err(Refusal::Limit("1024 devices in one list"));
        }
    }
    Ok(members)
}

/// 26.27 asks whether an older ocloc, installed beside it, should build a device. With none there,
/// that takes any version, knows no id, and throws on a malformed number.
pub fn unchecked_version(text: &str) -> Result<Option<IpVersion>, Refusal> {
    numbers::pci_id(text)?;
    numbers::any_version(text)
}

fn range<'a>(ocloc: &'a Ocloc, value: &str, first_item: &str) -> Result<Vec<&'a str>, Refusal> {
    let mut ends = items(value, b':').map(fold_name);
    let (members, written) = match (ends.next(), ends.next(), ends.next()) {
        (Some(from), Some(to), None) => (closed_range(ocloc, &from, &to)?, format!("{from}:{to}")),
        (Some(end), None, _) => (
            open_range(ocloc, &end, first_item.starts_with(':'))?,
            end.into_owned(),
        ),
        (None, ..) => (closed_range(ocloc, "", "")?, ":".to_owned()),
        _ => return Err(Refusal::MalformedRange(first_item.to_owned())),
    };
    match (ocloc.has(OclocQuirk::EmptyRangesPass), members) {
        (false, Some(members)) if members.is_empty() => Err(Refusal::UnknownRange(written)),
        (_, Some(members)) => Ok(members),
        (true, None) if !written.contains(':') => Ok(Vec::new()),
        (_, None) => Err(Refusal::UnknownRange(written)),
    }
}

/// Both ends must be of one kind, and may come in either order.
fn closed_range<'a>(
    ocloc: &'a Ocloc,
    from: &str,
    to: &str,
) -> Result<Option<Vec<&'a str>>, Refusal> {
    let catalogue = ocloc.catalogue();
    for kind in [GroupKind::Family, GroupKind::Generation] {
        if let [Some(from), Some(to)] = [from, to].map(|name| catalogue.group_of_kind(kind, name)) {
            let (from, to) = (
                bounds(catalogue.members(from)),
                bounds(catalogue.members(to)),
            );
            let devices = between(catalogue, from.0.min(to.0), from.1.max(to.1));
            return Ok(Some(sold(devices).collect()));
        }
    }
    let ends = range_end(ocloc, from)?.zip(range_end(ocloc, to)?);
    Ok(ends.map(|(from, to)| steppings(catalogue, from.min(to), from.max(to))))
}

fn open_range<'a>(
    ocloc: &'a Ocloc,
    end: &str,
    is_upper: bool,
) -> Result<Option<Vec<&'a str>>, Refusal> {
    let catalogue = ocloc.catalogue();
    let widen = |(low, high)| {
        if is_upper {
            (OLDEST, high)
        } else {
            (low, NEWEST)
        }
    };
    if let Some(group) = catalogue.group(end) {
        let (low, high) = widen(bounds(catalogue.members(group)));
        return Ok(Some(sold(between(catalogue, low, high)).collect()));
    }
    Ok(range_end(ocloc, end)?.map(|end| {
        let (low, high) = widen((end, end));
        steppings(catalogue, low, high)
    }))
}

fn range_end(ocloc: &Ocloc, name: &str) -> Result<Option<IpVersion>, Refusal> {
    if let Some(device) = ocloc.catalogue().by_name(name) {
        return Ok(Some(device.ip));
    }
    match ocloc.has(OclocQuirk::NoOlderOcloc) {
        false => unchecked_version(name),
        // 22.43 accepts a known version here, but then looks it up as a name and finds zero.
        true => Ok(device::by_name_or_version(ocloc, name)?.map(|_| OLDEST)),
    }
}

fn bounds(members: &[Device]) -> (IpVersion, IpVersion) {
    (members[0].ip, members[members.len() - 1].ip)
}

fn between(catalogue: &Catalogue, low: IpVersion, high: IpVersion) -> &[Device] {
    let devices = catalogue.devices();
    let up_to_high = &devices[..devices.partition_point(|device| device.ip <= high)];
    &up_to_high[up_to_high.partition_point(|device| device.ip < low)..]
}

/// Groups, and ranges of them, leave out the early steppings.
fn sold(devices: &[Device]) -> impl Iterator<Item = &str> {
    devices
        .iter()
        .filter_map(|device| device.names.first().map(String::as_str))
}

/// Ranges of devices take every stepping that has a name.
fn steppings(catalogue: &Catalogue, low: IpVersion, high: IpVersion) -> Vec<&str> {
    between(catalogue, low, high)
        .iter()
        .filter_map(Device::name)
        .collect()
}
