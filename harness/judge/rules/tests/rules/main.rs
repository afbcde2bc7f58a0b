//! The rules on traces that are written out here, so that no toolchain has a say in them.

mod compare;
mod findings;
mod properties;

use fwdcheck_core::words::split_gnu;
use fwdcheck_core::{Job, Scenario, Tool, Trace};

const AUTO: &str = "-ze-intel-enable-auto-large-GRF-mode";

/// Steps are separated by `&&`. `-Xb` stands for `-Xsycl-target-backend`, and `NEW` for the new model.
fn scenario(line: &str) -> Scenario {
    let line = line
        .replace("-Xb", "-Xsycl-target-backend")
        .replace("NEW", "--offload-new-driver");
    let step = |text: &str| match text.trim_start().starts_with("ar ") {
        true => split_gnu(text),
        false => split_gnu(&format!("-fsycl {text}")),
    };
    Scenario::new("test", line.split("&&").map(step).collect())
}

/// Jobs are separated by `;`, and steps by `&&`.
fn trace(text: &str) -> Trace {
    let text = text
        .replace("AUTO", AUTO)
        .replace("GEN", "spir64_gen-unknown-unknown");
    let mut trace = Trace::default();
    for (step, jobs) in text.split("&&").enumerate() {
        for words in jobs.split(';').map(split_gnu) {
            if let Some((tool, args)) = words.split_first() {
                let job = Job::new(Tool::of_program(tool), args);
                trace.jobs.push(Job { step, ..job });
            }
        }
    }
    trace
}
