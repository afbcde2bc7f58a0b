//! Offload targets and their spellings.

use fwdcheck_core::Triple;
use proptest::prelude::*;
use proptest::sample::select;

use super::gpus::{self, Gpu};
use super::odds::{Odds, Scope, pick};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    /// `spir64_gen`, `spir64_x86_64` or `spir64`.
    Plain(Triple),
    IntelGpu(&'static Gpu),
    /// Another vendor's GPU, or a target that not every release has: the prefix of its target, and its architecture.
    Other(&'static str, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetSpelling {
    Usual,
    /// The long triple, or a GPU's last alias.
    Long,
    /// A GPU's IP version.
    Numeric,
    /// A triple with the retired `-sycldevice` environment.
    SyclDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub kind: TargetKind,
    pub spelling: TargetSpelling,
}

const SPELLINGS: Odds<TargetSpelling> = Odds {
    core: &[
        (60, TargetSpelling::Usual),
        (14, TargetSpelling::Long),
        (10, TargetSpelling::Numeric),
    ],
    rest: &[(1, TargetSpelling::SyclDevice)],
};

/// `None` stands for the GPU that is drawn beside it.
const KINDS: Odds<Option<TargetKind>> = Odds {
    core: &[
        (88, None),
        (72, Some(TargetKind::Plain(Triple::Gpu))),
        (24, Some(TargetKind::Plain(Triple::Jit))),
        (20, Some(TargetKind::Plain(Triple::Cpu))),
        (2, Some(TargetKind::Other("intel_gpu_", "nope"))),
    ],
    rest: &[
        (2, Some(TargetKind::Other("nvidia_gpu_", "sm_80"))),
        (2, Some(TargetKind::Other("amd_gpu_", "gfx90a"))),
        (1, Some(TargetKind::Other("intel_gpu_", "nvl_s"))),
        (1, Some(TargetKind::Other("spir64_", "fpga"))),
    ],
};

pub(super) fn target(scope: Scope) -> impl Strategy<Value = Target> {
    let gpus = select(gpus::weighted(|gpu| !gpu.targets.is_empty()));
    (KINDS.strategy(scope), gpus, SPELLINGS.strategy(scope)).prop_map(|(kind, gpu, spelling)| {
        Target {
            kind: kind.unwrap_or(TargetKind::IntelGpu(gpu)),
            spelling,
        }
    })
}

impl Target {
    pub fn new(kind: TargetKind) -> Self {
        Self {
            kind,
            spelling: TargetSpelling::Usual,
        }
    }

    /// Whether ocloc compiles for it.
    pub fn is_intel_gpu(self) -> bool {
        matches!(
            self.kind,
            TargetKind::IntelGpu(_)
                | TargetKind::Plain(Triple::Gpu)
                | TargetKind::Other("intel_gpu_", _)
        )
    }

    pub fn is_other_vendors(self) -> bool {
        matches!(self.kind, TargetKind::Other("nvidia_gpu_" | "amd_gpu_", _))
    }

    pub fn respelt(self) -> Self {
        let spelling = match self.spelling {
            TargetSpelling::Usual => TargetSpelling::Long,
            _ => TargetSpelling::Usual,
        };
        Self { spelling, ..self }
    }

    /// Appends the name that `-fsycl-targets=` takes.
    pub(super) fn push_name(self, text: &mut String) {
        match (self.kind, self.spelling) {
            (TargetKind::Plain(triple), TargetSpelling::Long) => text.push_str(triple.full_name()),
            (TargetKind::Plain(triple), TargetSpelling::SyclDevice) => {
                text.extend([triple.full_name(), "-sycldevice"]);
            }
            (TargetKind::Plain(triple), _) => text.push_str(triple.short_name()),
            (TargetKind::IntelGpu(gpu), TargetSpelling::Numeric) => {
                // The driver knows three GPUs by another stepping than ocloc does.
                let version = match gpu.ip_version {
                    "20.1.0" => "20.1.4",
                    "30.1.0" => "30.1.1",
                    "30.3.1" => "30.3.0",
                    version => version,
                };
                text.extend(["intel_gpu_", &version.replace('.', "_")]);
            }
            (TargetKind::IntelGpu(_), _) => text.extend(["intel_gpu_", self.architecture()]),
            (TargetKind::Other(prefix, architecture), _) => text.extend([prefix, architecture]),
        }
    }

    /// The name that `--offload-arch=` takes. It can name no JIT target, so a CPU stands in.
    pub(super) fn architecture(self) -> &'static str {
        const CPUS: &[&str] = &[
            "broadwell",
            "graniterapids",
            "skylake-avx512",
            "skylakeavx512",
        ];
        match (self.kind, self.spelling) {
            (TargetKind::IntelGpu(gpu), TargetSpelling::Long) => gpu.targets[gpu.targets.len() - 1],
            (TargetKind::IntelGpu(gpu), _) => gpu.targets[0],
            (TargetKind::Plain(_), spelling) => pick(CPUS, spelling as u8),
            (TargetKind::Other(_, architecture), _) => architecture,
        }
    }
}
