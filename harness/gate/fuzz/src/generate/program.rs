//! Programs to run on GPUs: the choices that decide which image a GPU is handed.

use std::collections::HashSet;

use fwdcheck_core::{OffloadModel, Scenario, words};
use fwdcheck_toolchain::real::running::KernelKind;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::odds::{offload_model, one_in};
use super::whole_build::expand;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProgramBuild {
    pub scenario: Scenario,
    /// Beside the plain ones.
    pub kernels: Vec<KernelKind>,
}

/// Steps to [`expand`].
const LAYOUTS: [&str; 8] = [
    "L a.cpp -o app",
    "L a.cpp -o app",
    "C -c a.cpp; L a.o -o app",
    "C -c a.cpp; L a.o -o app",
    "-c main.cpp; C -c b.cpp; ar qc libb.a b.o; L main.o libb.a -o app",
    "-c main.cpp; C -c b.cpp; ar qc libb.a b.o; L main.o -Wl,--whole-archive libb.a -Wl,--no-whole-archive -o app",
    "C -fPIC -c b.cpp; L -shared b.o -o libb.so; -c main.cpp; -fsycl main.o libb.so -o app",
    "C -c a.cpp; C -c b.cpp; L a.o b.o -o app",
];

const TARGETS: [&str; 14] = [
    "spir64",
    "spir64",
    "spir64_gen",
    "spir64_gen",
    "spir64_gen",
    "intel_gpu_pvc",
    "intel_gpu_acm_g10",
    "intel_gpu_acm_g11",
    "intel_gpu_tgllp",
    "intel_gpu_mtl_u",
    "intel_gpu_arl_h",
    "intel_gpu_bmg_g21",
    "intel_gpu_lnl_m",
    "intel_gpu_ptl_h",
];

/// Each spelling gives a fat archive's member another name.
const DEVICES: [&str; 18] = [
    "pvc", "12.60.7", "0x0bd5", "dg2", "acm-g10", "acm-g11", "tgllp", "adl-p", "mtl", "mtl-u",
    "xe-lpg", "arl-h", "bmg", "bmg-g21", "lnl-m", "xe2", "ptl-h", "ptl",
];

const FLAGS: [&str; 7] = [
    "-fsycl-device-code-split=per_kernel",
    "-fsycl-device-code-split=off",
    "--offload-compress",
    "-O0",
    "-ftarget-register-alloc-mode=pvc:large",
    "-ftarget-compile-fast",
    "-fsycl-max-parallel-link-jobs=2",
];

pub fn program(model: Option<OffloadModel>) -> impl Strategy<Value = ProgramBuild> {
    use KernelKind::{Esimd, Fp64, LargeRegisters, Matrix, SubGroups8};
    const KERNELS: &[KernelKind] = &[Fp64, SubGroups8, Matrix, Esimd, LargeRegisters];
    let parts = (
        offload_model(model),
        select(&LAYOUTS[..]),
        subsequence(&TARGETS[..], 1..=3).prop_shuffle(),
        subsequence(&DEVICES[..], 1..=2).prop_shuffle(),
        subsequence(&FLAGS[..], 0..=1),
        subsequence(KERNELS, 0..=2),
        (one_in(4), one_in(2), one_in(2)),
    );
    parts.prop_map(|parts| {
        let (model, layout, mut targets, devices, flags, mut kernels, switches) = parts;
        let (excludes_ir, has_options, is_at_compile) = switches;
        let mut seen = HashSet::new();
        targets.retain(|it| seen.insert(*it));
        let (list, flags) = (targets.join(","), flags.concat());
        let compile = words::split_gnu(&format!("-fsycl -fsycl-targets={list} {flags}"));
        let mut link = compile.clone();
        for (number, target) in targets.into_iter().enumerate() {
            let (is_jit, mut value) = (target == "spir64", Vec::new());
            if target == "spir64_gen" {
                value.push(format!("-device {}", devices.join(",")));
            }
            if target == "spir64_gen" || (model == OffloadModel::New && !is_jit) {
                // ocloc refuses a kernel that its GPU cannot run, unless it is told to remove it.
                kernels.retain(|it| *it != SubGroups8);
                if kernels.contains(&Fp64) {
                    value.push("-options -cl-poison-unsupported-fp64-kernels".to_owned());
                }
            }
            value.extend((excludes_ir && !is_jit).then(|| "-exclude_ir".to_owned()));
            let carrier = if is_jit { "" } else { "-options " };
            value.extend(has_options.then(|| format!("{carrier}-DFOR{number}")));
            if !value.is_empty() {
                link.extend([format!("-Xsycl-target-backend={target}"), value.join(" ")]);
            }
        }
        let compile = if is_at_compile { &link } else { &compile };
        let steps = layout.split("; ").map(|it| expand(it, compile, &link));
        let scenario = Scenario::new("", steps).in_model(model);
        ProgramBuild { scenario, kernels }
    })
}
