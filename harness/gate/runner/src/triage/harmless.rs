//! Which changes to a command line are known to do nothing that does not show in what a device gets.
//!
//! It is a list of what is understood. Any other change is unclassified, however innocent it looks.

use std::collections::HashSet;

use fwdcheck_core::Tool;
use fwdcheck_core::dialect::IMPLIED_OPTION;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::program;

use super::shape;
use crate::Snapshot;
use crate::line::LineKind;

/// The wrapper's options that only carry the user's, or choose images. The wrapper really runs, so
/// what it makes of them is seen.
const CARRIERS: [&str; 9] = [
    "--cpu-tool-arg=",
    "--device-compiler=",
    "--device-linker=",
    "--gpu-tool-arg=",
    "--should-extract=",
    "--sycl-backend-compile-options=",
    IMPLIED_OPTION,
    "--sycl-target-link-options=",
    "--sycl-device-link",
];

/// A backend's arguments that the judges take for granted.
const PLUMBING: [&str; 9] = [
    "--device=",
    "-file",
    "-host=",
    "-kind=",
    "-o",
    "-o=",
    "-output",
    "-output_no_suffix",
    "-spirv_input",
];

/// Whether a step's options are seen to arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    ToTheDevices,
    /// No later step links them, or the build fails first.
    PartOfTheWay,
}

impl Reach {
    pub fn of(old: &Snapshot, new: &Snapshot, step: usize) -> Self {
        let arrives = |trace| {
            let program = program::of_calls(trace, Ocloc::usual());
            let mut jobs = program.images.iter().flat_map(|it| &it.making);
            program.builds() && jobs.any(|it| it.step >= step)
        };
        match old.traces.iter().any(arrives) && new.traces.iter().any(arrives) {
            true => Self::ToTheDevices,
            false => Self::PartOfTheWay,
        }
    }
}

pub fn is_known(line: &LineKind, removed: &[&[String]], added: &[&[String]], reach: Reach) -> bool {
    let names =
        |units: &[&[String]]| Vec::from_iter(units.iter().map(|it| shape::of_argument(&it[0])));
    let (before, after) = (names(removed), names(added));
    let mut all = before.iter().chain(&after).map(String::as_str);
    let is_carrier = |name: &String| CARRIERS.contains(&&**name);
    reach == Reach::ToTheDevices
        && match line {
            LineKind::Job(Tool::Ocloc) => all.all(|name| {
                !PLUMBING.contains(&name) && fwdcheck_ocloc::arity(Ocloc::usual(), name).is_some()
            }),
            LineKind::Job(Tool::OffloadWrapper | Tool::JitImage) => {
                all.all(|name| name.ends_with("-opts="))
            }
            LineKind::Job(Tool::Packager) => all.all(|name| name == "--image="),
            // A carrier under a new name is still one.
            LineKind::Job(Tool::LinkerWrapper) if before.is_empty() => after.iter().all(is_carrier),
            LineKind::Job(Tool::LinkerWrapper) => before.iter().all(is_carrier),
            _ => false,
        }
}

/// Whether it is an option of the compile that has no say in offloading, macros or optimisation. Those could leave a small
/// kernel as it is, and change a large one.
pub fn shows_in_code(line: &LineKind, name: &str) -> bool {
    const BEYOND_THE_CODE: [&str; 12] = [
        "sycl", "offload", "spirv", "gpu", "fp", "math", "inline", "loop", "vector", "sanitize",
        "alias", "debug",
    ];
    let is_plain = name.starts_with("-f") && !BEYOND_THE_CODE.iter().any(|it| name.contains(it));
    *line == LineKind::Job(Tool::Cc1) && is_plain
}

pub fn may_reorder(line: &LineKind, units: &[&[String]], reach: Reach) -> bool {
    let names = units.iter().map(|unit| shape::of_argument(&unit[0]));
    match line {
        LineKind::Job(Tool::Packager) | LineKind::Image => true,
        LineKind::Job(tool) if tool.is_backend() || *tool == Tool::LinkerWrapper => {
            reach == Reach::ToTheDevices
        }
        // Order matters to these only where an option is repeated.
        LineKind::Job(Tool::SyclPostLink | Tool::LlvmSpirv) => {
            let distinct: HashSet<_> = units.iter().collect();
            names.collect::<HashSet<_>>().len() == distinct.len()
        }
        _ => false,
    }
}
