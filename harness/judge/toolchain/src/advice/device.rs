//! What was meant by a device's name that a tool refuses.

use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, INTEL_GPUS, IntelGpu};
use fwdcheck_core::devices::{IpVersion, OclocRelease, chip_of_card};
use fwdcheck_core::nearest;
use fwdcheck_ocloc::{Ocloc, select_devices};

/// Why ocloc refuses a name, and the name that it would take.
pub struct Mistake {
    pub why: &'static str,
    pub meant: Option<String>,
    pub is_unheard_of: bool,
}

fn is_taken(name: &str, in_list: bool, ocloc: &Ocloc) -> bool {
    let value = if in_list {
        format!("{name},{name}")
    } else {
        name.to_owned()
    };
    !name.is_empty() && select_devices(ocloc, &value).is_ok()
}

fn listed_name(ip: IpVersion) -> String {
    ip.name().map_or_else(|| ip.to_string(), str::to_owned)
}

/// Whether this ocloc has dropped the device.
pub fn is_legacy(name: &str) -> bool {
    let legacy = select_devices(Ocloc::model(OclocRelease::V26_27Legacy), name).unwrap_or_default();
    legacy.iter().any(|ip| ip.architecture() < 12)
}

pub const RETAIL_NAME: &str = "that is a card's retail name, and ocloc wants its chip's";
pub const LEGACY_FIX: &str = "install the legacy ocloc 24.35 beside it (`intel-ocloc-legacy`), or leave that GPU to a `spir64` JIT target";

/// Nothing if ocloc takes `name`.
pub fn mistake_in(name: &str, in_list: bool, ocloc: &Ocloc) -> Option<Mistake> {
    if is_taken(name, in_list, ocloc) {
        return None;
    }
    let alone = |name: &str| Some(listed_name(*select_devices(ocloc, name).ok()?.first()?));
    let as_target = name
        .strip_prefix(INTEL_GPU_PREFIX)
        .and_then(|it| alone(it).or_else(|| alone(&it.replace('_', "."))));
    let mut is_unheard_of = false;
    let (why, meant) = if let meant @ Some(_) = alone(name) {
        ("ocloc takes that spelling alone, but not in a list", meant)
    } else if as_target.is_some() {
        ("that is the driver's name for it, not ocloc's", as_target)
    } else if let Some(chip) = chip_of_card(name) {
        (RETAIL_NAME, Some(chip.to_owned()))
    } else if is_legacy(name) && !name.is_empty() {
        ("this ocloc no longer builds GPUs before Gen12", None)
    } else if is_taken(name, false, Ocloc::usual()) {
        ("this ocloc is older than that GPU", None)
    } else {
        let names = ocloc.catalogue().devices().iter().flat_map(|it| &it.names);
        let near = || nearest(name, names.map(String::as_str)).map(str::to_owned);
        let versioned = alone(&name.replace(['_', '-'], "."));
        is_unheard_of = true;
        ("ocloc knows no such device", versioned.or_else(near))
    };
    Some(Mistake {
        why,
        meant,
        is_unheard_of,
    })
}

/// The `intel_gpu_*` target for a word in `-fsycl-targets=` that the driver refuses.
pub fn meant_target(typed: &str) -> Option<String> {
    let typed = typed.trim().to_ascii_lowercase();
    let name = typed.strip_prefix(INTEL_GPU_PREFIX).unwrap_or(&typed);
    let by_ocloc = |name: &str| {
        let ip = *select_devices(Ocloc::usual(), name).ok()?.first()?;
        let is_its =
            |gpu: &&IntelGpu| select_devices(Ocloc::usual(), gpu.name).is_ok_and(|it| it == [ip]);
        INTEL_GPUS.iter().find(is_its)
    };
    let gpu = IntelGpu::named(&name.replace('-', "_"))
        .or_else(|| by_ocloc(name))
        .or_else(|| by_ocloc(chip_of_card(name)?));
    if let Some(gpu) = gpu {
        return Some([INTEL_GPU_PREFIX, gpu.name].concat());
    }
    if typed.starts_with(INTEL_GPU_PREFIX) {
        let near = nearest(name, INTEL_GPUS.iter().map(|gpu| gpu.name))?;
        return Some([INTEL_GPU_PREFIX, near].concat());
    }
    let triples = [
        "spir64",
        "spir64_gen",
        "spir64_x86_64",
        "nvptx64-nvidia-cuda",
        "amdgcn-amd-amdhsa",
    ];
    nearest(&typed, triples).map(str::to_owned)
}
