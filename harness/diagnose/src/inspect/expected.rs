//! The devices that a release must have ready code for.

use fwdcheck_binary::{Aspect, Kernel, Target};
use fwdcheck_core::devices::targets::{Arch, INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::devices::{IpVersion, OclocRelease};
use fwdcheck_core::{Triple, nearest};
use fwdcheck_ocloc::select_devices;
use fwdcheck_rules::Device;

use crate::inspect::coverage::{Coverage, Lack, Receiver, Row, Stage};
use crate::inspect::finding::{Finding, Rule, kernels_in_words};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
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
pub(crate) fn gpus_named(name: &str) -> Option<Vec<IpVersion>> {
    let name = name.strip_prefix(INTEL_GPU_PREFIX).unwrap_or(name);
    let name = IntelGpu::named(name).map_or(name, |gpu| gpu.name);
    let mut releases = OclocRelease::ALL.into_iter();
    let version = name.replace('_', ".").parse().ok().map(|ip| vec![ip]);
    let gpus = version.or_else(|| releases.find_map(|it| select_devices(it, name).ok()))?;
    Some(gpus.into_iter().map(IpVersion::usual).collect())
}

impl Expected {
    /// Reads a list with commas or spaces, in any letter case.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, UnknownDevice> {
        let mut devices = Vec::new();
        let names = list.split([',', ' ']).filter(|name| !name.is_empty());
        for name in names.map(str::to_ascii_lowercase) {
            for device in Self::named(&name).ok_or_else(|| UnknownDevice::new(name))? {
                if !devices.contains(&device) {
                    devices.push(device);
                }
            }
        }
        match devices.is_empty() {
            true => Err(UnknownDevice::new(list.to_owned())),
            false => Ok(devices),
        }
    }

    fn named(name: &str) -> Option<Vec<Self>> {
        match Arch::named(name).or_else(|| Arch::of_target(name)) {
            Some(arch @ (Arch::Nvidia(_) | Arch::Amd(_))) => Some(vec![Self::Vendor(arch)]),
            _ if name == "cpu" || name == Triple::Cpu.short_name() => Some(vec![Self::Cpu]),
            _ => Some(gpus_named(name)?.into_iter().map(Self::Gpu).collect()),
        }
    }

    fn is_served_by(&self, row: &Row<'_>) -> bool {
        row.stage == Stage::Ready
            && match (self, &row.receiver) {
                (Self::Gpu(gpu), Receiver::Gpu(built)) => gpu == built,
                (Self::Cpu, Receiver::Other(Target::Known(Triple::Cpu), _)) => true,
                (Self::Vendor(arch), Receiver::Other(_, Some(built))) => {
                    (built.as_str().split([',', ':'])).any(|name| name == arch.name())
                }
                _ => false,
            }
    }

    /// Whether a row is ready code of this device's kind, but does not say for which one.
    fn may_be_served_by(&self, row: &Row<'_>) -> bool {
        match (self, &row.receiver) {
            (Self::Gpu(_), Receiver::UnnamedGpu) => true,
            (Self::Vendor(arch), Receiver::Other(target, None)) => {
                row.stage == Stage::Ready && target.triple() == Some(arch.triple())
            }
            _ => false,
        }
    }

    /// Its name, its name in a sentence, and the flags that build it.
    fn spellings(&self) -> (String, String, String) {
        match self {
            Self::Gpu(ip) => {
                let device = Device::from(*ip);
                let flags = format!(
                    "add {device} to the list of `-fsycl-targets=spir64_gen \
                     -Xsycl-target-backend=spir64_gen '-device {device}'`"
                );
                (device.to_string(), device.in_words(), flags)
            }
            Self::Cpu => {
                let triple = Triple::Cpu.short_name();
                let flags = format!("add {triple} to `-fsycl-targets=`");
                (triple.to_owned(), "the CPU".to_owned(), flags)
            }
            Self::Vendor(arch) => {
                let vendor = if arch.triple() == Triple::Amd {
                    "amd"
                } else {
                    "nvidia"
                };
                let flags = format!("add {vendor}_gpu_{arch} to `-fsycl-targets=`");
                (arch.to_string(), arch.to_string(), flags)
            }
        }
    }
}

impl UnknownDevice {
    fn new(typed: String) -> Self {
        let catalogues = OclocRelease::ALL.map(OclocRelease::catalogue);
        let devices = catalogues.iter().flat_map(|catalogue| catalogue.devices());
        let name = typed.strip_prefix(INTEL_GPU_PREFIX).unwrap_or(&typed);
        let nearest = nearest(name, devices.flat_map(|it| it.names.iter().copied()));
        Self { typed, nearest }
    }
}

pub(crate) fn findings(coverage: &Coverage<'_>, expected: &[Expected]) -> Vec<Finding> {
    let findings = expected.iter().flat_map(|it| findings_for(coverage, it));
    findings.flatten().collect()
}

fn findings_for(coverage: &Coverage<'_>, device: &Expected) -> [Option<Finding>; 2] {
    let (name, in_words, flags) = device.spellings();
    let ready = coverage.kernels_where(|row| device.is_served_by(row));
    let is_built = coverage.rows.iter().any(|row| device.is_served_by(row));
    let lack = |kernel: &Kernel| match device {
        // A GPU that nothing was built for had nothing filtered either.
        Expected::Gpu(ip) if is_built => coverage.lack(kernel, *ip),
        _ => None,
    };
    let not_ready = coverage.kernels().filter(|kernel| !ready.contains(kernel));
    let (unfit, missing): (Vec<_>, Vec<_>) = not_ready.partition(|kernel| lack(kernel).is_some());

    let on_purpose = unfit.iter().filter_map(|kernel| lack(kernel)).min().map(|lack| {
        let message = format!(
            "{in_words} cannot run {}, as it has no {lack}; the compiler left that code out on purpose",
            kernels_in_words(&unfit)
        );
        let fix = match lack {
            Lack::Aspect(Aspect::FP64) => {
                "if the kernels only convert to and from double, `-fsycl-fp64-conv-emu` emulates that"
            }
            _ => "no flag helps: the program has to choose other kernels on this GPU",
        };
        let finding = Finding::error(Rule::KernelMissing, format!("{name} lacks {lack}"), message, fix);
        finding.only_for(&unfit).warning_if(true)
    });
    if missing.is_empty() {
        return [on_purpose, None];
    }

    let unnamed = coverage.kernels_where(|row| device.may_be_served_by(row));
    let finding = if missing.iter().all(|kernel| unnamed.contains(kernel)) {
        Finding::error(
            Rule::NotJudged,
            name,
            format!(
                "whether {in_words} has ready code cannot be told, as the binaries do not name their GPU"
            ),
            "build with a newer ocloc than 22.43, or for several GPUs in one `-device` list",
        )
    } else {
        let which = match ready.len() {
            0 if missing.len() > 1 => format!("any of the {} kernels", missing.len()),
            _ => kernels_in_words(&missing),
        };
        let message = format!(
            "{in_words} has no ready code for {which}, so {}",
            consequence(coverage, &missing)
        );
        let fix = format!("{flags}, at every compile and at the link");
        Finding::error(Rule::DeviceMissing, name, message, fix).lacking(&missing, coverage)
    };
    let some = if ready.is_empty() { &[][..] } else { &missing };
    [on_purpose, Some(finding.only_for(some))]
}

/// What becomes of `kernels` on a device that has no ready code for them.
pub(crate) fn consequence(coverage: &Coverage<'_>, kernels: &[&Kernel]) -> &'static str {
    let all_at = |stage| {
        let at_stage = coverage.kernels_where(|row| row.stage == stage);
        kernels.iter().all(|kernel| at_stage.contains(kernel))
    };
    if all_at(Stage::Jit) {
        "the JIT compiler builds that code at its first use in each run"
    } else if all_at(Stage::Unlinked) {
        "it is up to whoever links this file to build that code"
    } else {
        "a launch there fails, as there is no JIT image to fall back on"
    }
}
