//! Builds of several steps, as projects write them: archives, host-only objects, device links.

use fwdcheck_core::{Scenario, Step, words};
use proptest::collection::vec;
use proptest::strategy::Strategy;

use super::odds::{Odds, Scope, one_in, weighted};

/// A build whose last step makes `app`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WholeBuild {
    pub scenario: Scenario,
}

impl WholeBuild {
    /// Its commands as a log shows them. The host's linker takes the object of a device link.
    pub fn log(&self) -> String {
        let mut log = String::new();
        for step in &self.scenario.steps {
            if step.archive().is_none() {
                log += "icpx ";
            }
            log += &format!("{}\n", words::join_shell(step));
            if let Some(at) = step.iter().position(|it| it == "-fsycl-link") {
                let inputs = step[at + 1..step.len() - 2].join(" ");
                log += &format!("g++ -shared {inputs} device.o -o app\n");
            }
        }
        log
    }
}

/// The step `text`, in which `C` stands for the flags of a compile and `L` for those of a link.
pub(super) fn expand(text: &str, compile: &[String], link: &[String]) -> Step {
    let expand = |word| match word {
        "C" => compile.to_vec(),
        "L" => link.to_vec(),
        _ => vec![word.to_owned()],
    };
    text.split(' ').flat_map(expand).collect()
}

/// Steps to [`expand`].
const LAYOUTS: Odds<&str> = Odds {
    core: &[
        (3, "C -c a.cpp; C -c b.cpp; L a.o b.o -o app"),
        (3, "-c main.cpp; C -c b.cpp; L main.o b.o -o app"),
        (1, "C -c b.cpp; L a.cpp b.o -o app"),
        (1, "C -c b.cpp; L -shared b.o -o app"),
        (
            2,
            "C -c a.cpp; C -c b.cpp; ar qc libb.a b.o; L a.o libb.a -o app",
        ),
        (
            2,
            "-c main.cpp; C -c b.cpp; ar qc libb.a b.o; L main.o libb.a -o app",
        ),
        (
            1,
            "-c main.cpp; C -c b.cpp; ar qc libb.a b.o; L main.o -L. -lb -o app",
        ),
        (
            1,
            "-c main.cpp; C -c b.cpp; ar qc libb.a b.o; L main.o -Wl,--whole-archive libb.a -Wl,--no-whole-archive -o app",
        ),
        (
            2,
            "-fsycl -c a.cpp; C -c b.cpp; ar qc libb.a b.o; L a.o libb.a -o app",
        ),
        (2, "C -c b.cpp; L -fsycl-link b.o -o device.o"),
        (
            2,
            "-c main.cpp; C -fno-sycl-rdc -c b.cpp; L -fno-sycl-rdc main.o b.o -o app",
        ),
        (
            2,
            "-c main.cpp; C -fno-sycl-rdc -c b.cpp; -fsycl main.o b.o -o app",
        ),
        (
            3,
            "-c main.cpp; C -fsycl-host-compiler=g++ -c b.cpp; L main.o b.o -o app",
        ),
    ],
    rest: &[
        (1, "-fsycl -c a.cpp; C -c b.cpp; L a.o b.o -o app"),
        (1, "C -c a.cpp; C -g -c b.cpp; L a.o b.o -o app"),
        (
            1,
            "C -c a.cpp; C -O0 -c b.cpp; ar qc libb.a b.o; L a.o libb.a -o app",
        ),
        (1, "C -c b.cpp; ar qc libb.a b.o; L a.cpp libb.a -o app"),
        (
            1,
            "-c main.cpp; C -c b.cpp; ar qc libb.a b.o; -fsycl main.o libb.a -o app",
        ),
        (
            1,
            "C -c a.cpp; C -c b.cpp; ar qc libb.a b.o; L -fsycl-link a.o libb.a -o device.o",
        ),
        (
            1,
            "-c main.cpp; C -fno-sycl-rdc -c b.cpp; ar qc libb.a b.o; L -fno-sycl-rdc main.o libb.a -o app",
        ),
        (
            1,
            "C -c a.cpp; C -fsycl-host-compiler=g++ -c b.cpp; L a.o b.o -o app",
        ),
        (
            1,
            "-c main.cpp; -fsycl -c a.cpp; C -c b.cpp; ar qc liba.a a.o; ar qc libb.a b.o; L main.o -Wl,--whole-archive liba.a -Wl,--no-whole-archive libb.a -o app",
        ),
    ],
};

const TARGETS: Odds<&str> = Odds {
    core: &[
        (8, "spir64_gen"),
        (2, "intel_gpu_pvc"),
        (2, "intel_gpu_dg1"),
        (2, "intel_gpu_bmg_g21"),
        (2, "intel_gpu_dg1,intel_gpu_acm_g10"),
        (2, "spir64_gen,spir64"),
        (2, ""),
    ],
    rest: &[
        (1, "intel_gpu_pvc,spir64"),
        (1, "intel_gpu_pvc,intel_gpu_bmg_g21"),
        (1, "spir64_x86_64"),
        (1, "intel_gpu_bmg_g31"),
    ],
};

const DEVICES: Odds<&str> = Odds {
    core: &[
        (4, "pvc"),
        (2, "dg2"),
        (2, "dg1,rkl"),
        (2, "bmg-g21"),
        (1, "12.55.8"),
        (1, "dg1"),
    ],
    rest: &[(1, "12.60.7"), (1, "pvc,bmg"), (1, "xe-lpg")],
};

const OPTIONS: Odds<&str> = Odds {
    core: &[(5, ""), (4, "-options -DA")],
    rest: &[
        (1, "-options '-DA -DB'"),
        (1, "-options -ze-opt-large-register-file"),
    ],
};

const CARRIERS: &[(u32, &str)] = &[
    (1, "-Xs"),
    (1, "-Xsycl-target-backend"),
    (1, "-Xsycl-target-backend="),
];

const FLAGS: Odds<&str> = Odds {
    core: &[
        (3, "-g"),
        (1, "-glldb"),
        (2, "-debug all"),
        (2, "-O0"),
        (1, "-fast"),
        (1, "-ffast-math"),
        (1, "-flto"),
        (1, "-fp-model=precise"),
        (1, "-foffload-fp32-prec-div"),
        (1, "-fsycl-fp64-conv-emu"),
        (1, "-ftarget-compile-fast"),
        (1, "-ftarget-export-symbols"),
        (2, "-ftarget-register-alloc-mode=pvc:large"),
        (1, "--offload-compress"),
        (2, "-fsycl-device-code-split=per_kernel"),
        (1, "-fsycl-device-obj=spirv"),
        (1, "-fsycl-max-parallel-link-jobs=2"),
    ],
    rest: &[
        (1, "-gline-tables-only"),
        (1, "-fsycl-device-code-split=off"),
        (1, "-flink-huge-device-code"),
    ],
};

pub fn whole_build(scope: Scope) -> impl Strategy<Value = Vec<Step>> {
    let backend = (
        DEVICES.strategy(scope),
        OPTIONS.strategy(scope),
        weighted(CARRIERS),
        one_in(2),
    );
    let parts = (
        LAYOUTS.strategy(scope),
        TARGETS.strategy(scope),
        backend,
        vec(FLAGS.strategy(scope), 0..3),
    );
    parts.prop_map(|(layout, targets, backend, flags)| {
        let (device, options, carrier, is_at_compile) = backend;
        let mut compile = words::split_gnu(&format!("-fsycl {}", flags.join(" ")));
        compile.extend((!targets.is_empty()).then(|| format!("-fsycl-targets={targets}")));
        let first = targets.split(',').next().unwrap_or_default();
        let value = match first {
            "spir64_gen" => format!("-device {device} {options}"),
            _ if first.starts_with("intel_gpu_") => options.to_owned(),
            _ => String::new(),
        };
        let carrier = match targets.contains(',') || carrier.ends_with('=') {
            true => format!("-Xsycl-target-backend={first}"),
            false => carrier.to_owned(),
        };
        let mut link = compile.clone();
        if !value.is_empty() {
            link.extend([carrier, value.trim().to_owned()]);
        }
        if is_at_compile || layout.contains("-fno-sycl-rdc") {
            compile.clone_from(&link);
        }
        compile.retain(|it| it != "-flink-huge-device-code");
        let step = |text: &str| match text.starts_with("ar ") {
            true => text.split(' ').collect(),
            false => expand(&format!("-O2 -fPIC {text}"), &compile, &link),
        };
        layout.split("; ").map(step).collect()
    })
}
