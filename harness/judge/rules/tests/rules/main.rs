//! The rules on traces that are written out here, so that no toolchain has a say in them.

mod compare;
mod findings;
mod properties;

use fwdcheck_core::config::Config;
use fwdcheck_core::words::split_gnu;
use fwdcheck_core::{Job, Scenario, Tool, Trace};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Comparison, Criteria, Report, program};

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
    Scenario::new("test", line.split("&&").map(step))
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
                let job = Job::new(Tool::of_program(tool), args.to_vec());
                trace.jobs.push(Job { step, ..job });
            }
        }
    }
    trace
}

fn judge(scenario: &Scenario, trace: &Trace, ocloc: &Ocloc, explain: bool) -> Report {
    let criteria = Criteria {
        warns_of_idle_flags: true,
        ocloc,
        vocabulary: scenario.vocabulary(),
        config: Config::NONE,
        explain,
    };
    criteria.judge(scenario, trace).report.unwrap_or_default()
}

fn check(scenario: &Scenario, trace: &Trace) -> Report {
    judge(scenario, trace, Ocloc::usual(), true)
}

fn compare(old: &Trace, new: &Trace) -> Comparison {
    let [old, new] = [old, new].map(|it| program::of_calls(it, Ocloc::usual()));
    fwdcheck_rules::compare(&old, &new, &[])
}
