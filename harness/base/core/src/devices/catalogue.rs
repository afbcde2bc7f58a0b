//! The devices that one release of ocloc knows, read from `data/`.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use foldhash::HashMap;

use crate::devices::IpVersion;

/// A chip with all its variants and steppings, by ocloc's short name: `dg2`, `pvc`, `mtl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product(&'static str);

impl Product {
    pub const DG2: Self = Self("dg2");
    pub const PVC: Self = Self("pvc");

    pub fn name(self) -> &'static str {
        self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PciId(pub u16);

impl fmt::Display for PciId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:04X}", self.0)
    }
}

/// One stepping of one chip.
#[derive(Debug, PartialEq, Eq)]
pub struct Device {
    pub ip: IpVersion,
    /// [`Self::ip`] as text.
    pub version: String,
    pub product: Product,
    /// `acm-g10`, `ats-m150`, … Only the stepping that was sold has any.
    pub names: Vec<String>,
    /// `dg2-g10-c0`
    pub stepping_names: Vec<String>,
    /// Steppings share ids.
    pub pci_ids: Vec<PciId>,
}

impl Device {
    /// The name that ocloc itself uses for it.
    pub fn name(&self) -> Option<&str> {
        self.all_names().next()
    }

    pub fn all_names(&self) -> impl Iterator<Item = &str> {
        self.names
            .iter()
            .chain(&self.stepping_names)
            .map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupKind {
    /// `xe`, `xe2`
    Family,
    /// `xe-hpg`, `xe-hpc`: what ocloc's help calls a release.
    Generation,
}

/// A name for several devices.
#[derive(Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    pub kind: GroupKind,
    devices: Range<usize>,
}

/// A GPU that came after the catalogues.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewGpu {
    /// Its name and its aliases: letters, digits, `_` and `-`.
    pub names: Vec<String>,
    pub ip: IpVersion,
}

/// Lookups by name take it as listed (`adl-s`) or without any dash (`adls`). [`fold_name`] makes
/// the other spellings fit.
#[derive(Debug, Default)]
pub struct Catalogue {
    devices: Vec<Device>,
    groups: Vec<Group>,
    products: Vec<(Product, IpVersion)>,
    device_by_name: HashMap<String, usize>,
    device_by_pci_id: HashMap<PciId, usize>,
    /// By [`GroupKind`].
    group_by_name: HashMap<String, [Option<usize>; 2]>,
}

/// A name as ocloc compares it: in lower case, cut at `_core`, and without underscores.
pub fn fold_name(typed: &str) -> Cow<'_, str> {
    if !typed
        .bytes()
        .any(|byte| byte == b'_' || byte.is_ascii_uppercase())
    {
        return Cow::Borrowed(typed);
    }
    let mut name = String::with_capacity(typed.len());
    for (at, c) in typed.char_indices() {
        let is_core = || {
            typed
                .get(at..at + 5)
                .is_some_and(|it| it.eq_ignore_ascii_case("_core"))
        };
        match c {
            '_' if is_core() => break,
            '_' => {}
            _ => name.push(c.to_ascii_lowercase()),
        }
    }
    Cow::Owned(name)
}

impl Catalogue {
    /// From old to new.
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub fn products(&self) -> impl Iterator<Item = Product> {
        self.products.iter().map(|(product, _)| *product)
    }

    pub fn by_name(&self, name: &str) -> Option<&Device> {
        Some(&self.devices[*self.device_by_name.get(name)?])
    }

    pub fn by_ip(&self, ip: IpVersion) -> Option<&Device> {
        let index = self.devices.binary_search_by_key(&ip, |device| device.ip);
        Some(&self.devices[index.ok()?])
    }

    /// The earliest stepping with this id, which is the one that ocloc builds.
    pub fn by_pci_id(&self, id: PciId) -> Option<&Device> {
        Some(&self.devices[*self.device_by_pci_id.get(&id)?])
    }

    /// The device behind a product's name, in any case. ocloc tries this last, for `arl` or `lnl`.
    pub fn by_product_name(&self, name: &str) -> Option<&Device> {
        let mut products = self.products.iter();
        let (_, ip) = products.find(|(product, _)| product.0.eq_ignore_ascii_case(name))?;
        self.by_ip(*ip)
    }

    /// The family of this name, or else the generation.
    pub fn group(&self, name: &str) -> Option<&Group> {
        let [family, generation] = self.group_by_name.get(name)?;
        Some(&self.groups[family.or(*generation)?])
    }

    pub fn group_of_kind(&self, kind: GroupKind, name: &str) -> Option<&Group> {
        Some(&self.groups[self.group_by_name.get(name)?[kind as usize]?])
    }

    /// Every stepping in a group, at least one. ocloc builds only those that have [`Device::names`].
    pub fn members(&self, group: &Group) -> &[Device] {
        &self.devices[group.devices.clone()]
    }

    /// Panics on a malformed row: the data is compiled in, and the tests read all of it.
    pub(super) fn parse(data: &'static str, added: &[NewGpu]) -> Self {
        fn list(field: &str) -> impl Iterator<Item = &str> {
            field.split(',').filter(|item| *item != "-")
        }
        let version = |field: &str| field.parse().expect("an IP version");
        let pci_id = |field| PciId(u16::from_str_radix(field, 16).expect("a PCI id"));
        let (mut catalogue, mut rows) = (Self::default(), Vec::new());
        for line in data.lines().filter(|line| !line.starts_with('#')) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                ["product", name, ip] => catalogue.products.push((Product(name), version(ip))),
                [
                    "device",
                    ip,
                    product,
                    family,
                    generations,
                    names,
                    steppings,
                    ids,
                ] => {
                    let device = Device {
                        ip: version(ip),
                        version: ip.to_owned(),
                        product: Product(product),
                        names: list(names).map(str::to_owned).collect(),
                        stepping_names: list(steppings).map(str::to_owned).collect(),
                        pci_ids: list(ids).map(pci_id).collect(),
                    };
                    rows.push((device, [family, generations].map(Cow::Borrowed)));
                }
                _ => panic!("malformed row in a device catalogue: {line}"),
            }
        }
        added.iter().for_each(|gpu| add_row(&mut rows, gpu));
        for (device, [family, generations]) in rows {
            catalogue.add_next_device_to(GroupKind::Family, &family);
            list(&generations)
                .for_each(|it| catalogue.add_next_device_to(GroupKind::Generation, it));
            catalogue.add_device(device);
        }
        catalogue
    }

    fn add_next_device_to(&mut self, kind: GroupKind, name: &str) {
        let next = self.devices.len();
        if let Some(known) = self
            .group_by_name
            .get(name)
            .and_then(|it| it[kind as usize])
        {
            let devices = &mut self.groups[known].devices;
            assert_eq!(devices.end, next, "the rows of {name} must be adjacent");
            devices.end += 1;
        } else {
            for key in keys(name) {
                self.group_by_name.entry(key).or_default()[kind as usize] = Some(self.groups.len());
            }
            let devices = next..next + 1;
            self.groups.push(Group {
                name: name.to_owned(),
                kind,
                devices,
            });
        }
    }

    fn add_device(&mut self, device: Device) {
        let index = self.devices.len();
        self.device_by_name
            .extend(device.all_names().flat_map(keys).map(|key| (key, index)));
        for id in &device.pci_ids {
            self.device_by_pci_id.entry(*id).or_insert(index);
        }
        self.devices.push(device);
    }
}

/// A row is a device, with its family and its generations.
fn add_row(rows: &mut Vec<(Device, [Cow<'static, str>; 2])>, gpu: &NewGpu) {
    // ocloc lists a name with dashes where the driver has underscores.
    let names = gpu
        .names
        .iter()
        .map(|it| it.replace('_', "-").to_ascii_lowercase());
    let place = rows.partition_point(|(device, _)| device.ip < gpu.ip);
    if let Some((known, _)) = rows.get_mut(place).filter(|(it, _)| it.ip == gpu.ip) {
        return known.names.extend(names);
    }
    // The rows of a group have to stay adjacent.
    let groups =
        [0, 1].map(
            |kind| match place.checked_sub(1).and_then(|it| rows.get(it..=place)) {
                Some([(_, before), (_, after)]) if before[kind] == after[kind] => {
                    before[kind].clone()
                }
                _ => format!("of-{}", gpu.ip).into(),
            },
        );
    let device = Device {
        ip: gpu.ip,
        version: gpu.ip.to_string(),
        product: Product("new"),
        names: names.collect(),
        stepping_names: Vec::new(),
        pci_ids: Vec::new(),
    };
    rows.insert(place, (device, groups));
}

fn keys(name: &str) -> [String; 2] {
    [name.to_owned(), name.replace('-', "")]
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::devices::OclocRelease;

    #[test]
    fn every_entry_is_found_again() {
        for catalogue in OclocRelease::ALL.map(OclocRelease::catalogue) {
            assert!(catalogue.devices().is_sorted_by(|a, b| a.ip < b.ip));
            for device in catalogue.devices() {
                assert_eq!(catalogue.by_ip(device.ip), Some(device));
                for name in device.all_names() {
                    assert_eq!(catalogue.by_name(name), Some(device));
                }
                let same_product =
                    |other: Option<&Device>| other.unwrap().product == device.product;
                // A legacy product has no short name beside its device's.
                let name = device.product.name();
                let by_product = catalogue.by_product_name(name);
                assert!(same_product(by_product.or(catalogue.by_name(name))));
                assert!(
                    device
                        .pci_ids
                        .iter()
                        .all(|id| same_product(catalogue.by_pci_id(*id)))
                );
            }
        }
    }

    #[rstest]
    #[case("ACM_G10", Some("12.55.8"))]
    #[case("acmg10", Some("12.55.8"))]
    #[case("pvc_core", Some("12.60.7"))]
    #[case("pvc-xt_a0", None)]
    #[case("skl", None)]
    fn folded_names(#[case] typed: &str, #[case] ip: Option<&str>) {
        let device = OclocRelease::V26_27.catalogue().by_name(&fold_name(typed));
        assert_eq!(device.map(|device| device.ip.to_string()).as_deref(), ip);
    }

    #[test]
    fn a_pci_id_is_its_earliest_stepping() {
        let device = OclocRelease::V26_27.catalogue().by_pci_id(PciId(0x0BD0));
        assert_eq!(device.unwrap().name(), Some("pvc-xl-a0"));
    }

    #[test]
    fn a_generation_has_the_same_members_under_each_name() {
        let catalogue = OclocRelease::V26_27.catalogue();
        let members = |name| catalogue.members(catalogue.group(name).unwrap());
        assert_eq!(members("gen12lp").len(), 6);
        assert_eq!(members("gen12lp"), members("xelp"));
    }
}
