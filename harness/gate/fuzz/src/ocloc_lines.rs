//! proptest strategies for ocloc's own command line, to hold its model against a real one.

use fwdcheck_core::devices::{Catalogue, Device, OclocRelease};
use fwdcheck_ocloc::Ocloc;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::generate::device_list;

/// Spellings at the edges of ocloc's parser.
#[rustfmt::skip]
const ODD_DEVICES: &[&str] = &[
    "", " ", "pvc ", " pvc", "pvc dg1", "pvc_core", "xe_hpc_core", "pvc-xt_a0", "-pvc", "12.60.71",
    "012.060.07", "12.60.7.0", "12.60.", "12..7", "12.60.99999999999", "0", "4346281991",
    "99999999999999999999", "0x", "0X0BD5", "0x10BD5", "0xFFFFFFFFF", "0xBDG", "12_60_7", "_",
];

#[rustfmt::skip]
const OPTION_STRINGS: &[&str] = &[
    "-DM1", "-DM2 -DM3", "-DM4=a,b", "", " -DM5 ", "-DM6='a b'", "-g", "-g -cl-opt-disable",
    "-ze-intel-enable-auto-large-GRF-mode", "-ze-opt-large-register-file", "-cl-fast-relaxed-math",
    "-doubleGRF", "-vc-codegen", "-vc-codegen -vc-disable-indvars-opt",
    "-Xfinalizer -enableBCR", "-igc_opts 'PartitionUnit=1,A=2'", "word",
];

/// Each is split at spaces. Some are refused, and some take the next argument for their value.
#[rustfmt::skip]
const OTHER_ARGUMENTS: &[&str] = &[
    "-DM7", "-g", "pvc", "-device=pvc", "--device pvc", "-options", "-device", "-device_options pvc",
    "compile", "-q", "-qq", "-v", "-32", "-64", "-m64", "-exclude_ir", "-force_stos_opt", "-llvm_bc",
    "-llvm_input", "-gen_file", "-options_name", "-spv_only", "--help", "-o a.bin", "-output a.out",
    "-cl-intel-greater-than-4GB-buffer-required", "-internal_options -ze-intel-has-buffer-offset-arg",
    "-revision_id 3", "-revision_id 0x4", "-revision_id 47", "-revision_id -1", "-revision_id b0",
    "--format zebin", "--format patchtokens", "-config 1x4x8", "-config 4x8", "-heapless_mode default",
    "-heapless_mode on", "-spec_const a.txt", "-allow_caching", "-out_dir out",
    "-stateful_address_mode bindful", "-stateful_address_mode none",
];

/// Arguments for `ocloc compile`, without its input and output files. About half are refused.
///
/// A real ocloc compiles once for each device, so groups and ranges are mostly small.
pub fn ocloc_args(release: OclocRelease) -> impl Strategy<Value = Vec<String>> {
    let device = || device_value(release).prop_map(|value| vec!["-device".to_owned(), value]);
    let options = || select(OPTION_STRINGS).prop_map(str::to_owned);
    let device_options_weight =
        fwdcheck_ocloc::arity(Ocloc::model(release), "-device_options").map_or(1, |_| 10);
    let key = prop_oneof![3 => Just(None), 1 => item(release).prop_map(Some)];
    let others = prop_oneof![
        5 => device().prop_map(Argument::Words),
        14 => options().prop_map(|value| Argument::Words(vec!["-options".to_owned(), value])),
        device_options_weight => (key, any::<Index>(), spelling(), options())
            .prop_map(|(key, place, spelling, options)| Argument::DeviceOptions { key, place, spelling, options }),
        4 => select(OTHER_ARGUMENTS).prop_map(|text| Argument::Words(text.split(' ').map(str::to_owned).collect())),
    ];
    (device(), vec(others, 0..5), any::<Index>()).prop_map(move |(device, others, place)| {
        let mut arguments: Vec<_> = others
            .into_iter()
            .map(|other| other.words(release, &device[1]))
            .collect();
        arguments.insert(place.index(arguments.len() + 1), device);
        arguments.concat()
    })
}

#[derive(Clone, Debug)]
enum Argument {
    Words(Vec<String>),
    /// Without a key of its own it addresses a device that is built, in some spelling.
    DeviceOptions {
        key: Option<String>,
        place: Index,
        spelling: Spelling,
        options: String,
    },
}

impl Argument {
    fn words(self, release: OclocRelease, device_value: &str) -> Vec<String> {
        match self {
            Self::Words(words) => words,
            Self::DeviceOptions {
                key,
                place,
                spelling,
                options,
            } => {
                let built = || {
                    let built =
                        fwdcheck_ocloc::select_devices(Ocloc::model(release), device_value).ok()?;
                    Some(spelling.of(release.catalogue().by_ip(*place.get(&built))?))
                };
                let key = key.or_else(built).unwrap_or_else(|| "pvc,dg1".to_owned());
                vec!["-device_options".to_owned(), key, options]
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Spelling {
    Name(Index, fn(&str) -> String),
    Dotted,
    Integer,
    PciId(Index),
}

impl Spelling {
    fn of(self, device: &Device) -> String {
        let names: Vec<_> = device.all_names().chain([device.product.name()]).collect();
        match self {
            Self::Name(which, style) => style(which.get::<&str>(&names)),
            Self::PciId(which) if !device.pci_ids.is_empty() => {
                which.get(&device.pci_ids).to_string()
            }
            Self::Dotted | Self::PciId(_) => device.ip.to_string(),
            Self::Integer => device.ip.bits().to_string(),
        }
    }
}

fn name_style() -> impl Strategy<Value = fn(&str) -> String> {
    let style = |style: fn(&str) -> String| Just(style);
    prop_oneof![
        7 => style(str::to_owned),
        1 => style(|name| name.replace('-', "_")),
        1 => style(|name| name.replace('-', "")),
        1 => style(str::to_uppercase),
    ]
}

fn spelling() -> impl Strategy<Value = Spelling> {
    prop_oneof![
        12 => (any::<Index>(), name_style()).prop_map(|(which, style)| Spelling::Name(which, style)),
        5 => Just(Spelling::Dotted),
        1 => Just(Spelling::Integer),
        2 => any::<Index>().prop_map(Spelling::PciId),
    ]
}

/// Now and then another release's, for names that this one lacks.
fn catalogue(release: OclocRelease) -> impl Strategy<Value = &'static Catalogue> {
    prop_oneof![8 => Just(release), 1 => select(OclocRelease::ALL.to_vec())]
        .prop_map(OclocRelease::catalogue)
}

/// One device, group or oddity.
fn item(release: OclocRelease) -> impl Strategy<Value = String> {
    prop_oneof![
        20 => (catalogue(release), any::<Index>(), spelling())
            .prop_map(|(catalogue, which, spelling)| spelling.of(which.get(catalogue.devices()))),
        2 => (catalogue(release), any::<Index>(), name_style())
            .prop_map(|(catalogue, which, style)| style(&which.get(catalogue.groups()).name)),
        2 => select(ODD_DEVICES).prop_map(str::to_owned),
    ]
}

/// Between near neighbours in either order, or open towards the nearer end of the catalogue.
fn range(release: OclocRelease) -> impl Strategy<Value = String> {
    let devices = release.catalogue().devices();
    let last = devices.len() - 1;
    let groups = release.catalogue().groups();
    prop_oneof![
        6 => (0..=last, -2..=2_isize, spelling(), spelling()).prop_map(move |(from, distance, a, b)| {
            let to = from.saturating_add_signed(distance).min(last);
            format!("{}:{}", a.of(&devices[from]), b.of(&devices[to]))
        }),
        1 => (0..3_usize, spelling()).prop_map(|(to, spelling)| format!(":{}", spelling.of(&devices[to]))),
        1 => (last - 2..=last, spelling()).prop_map(|(from, spelling)| format!("{}:", spelling.of(&devices[from]))),
        2 => (1..groups.len()).prop_map(|to| format!("{}:{}", groups[to].name, groups[to - 1].name)),
        1 => select(&[":gen12lp", "xe3p:", "xe-hpc:pvc", ":", "dg1::rkl", "rkl:dg1,pvc", "pvc,rkl:dg1"][..])
            .prop_map(str::to_owned),
    ]
}

fn device_value(release: OclocRelease) -> impl Strategy<Value = String> {
    prop_oneof![
        9 => item(release),
        4 => (vec(item(release), 1..4), select(&[",", ",", ",", ",", ",,", ", "][..]), any::<bool>())
            .prop_map(|(mut items, comma, repeats)| {
                if items.len() == 1 {
                    items.push(if repeats { items[0].clone() } else { String::new() });
                }
                items.join(comma)
            }),
        2 => range(release),
        4 => device_list().prop_map(|list| list.to_string()),
    ]
}
