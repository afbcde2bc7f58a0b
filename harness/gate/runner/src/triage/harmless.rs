//! Which changes to a command line are known to do nothing that does not show in what a device gets.
//!
//! It is a list of what is understood. Any other change is unclassified, however innocent it looks.

use std::collections::HashSet;
use std::fmt;

use fwdcheck_core::dialect::IMPLIED_OPTION;
use fwdcheck_core::{BuildLine, Tool};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::program;

use super::shape;
use crate::{Entry, Snapshot};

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

/// What an entry of a snapshot is about, whether it is of the trace or of a real build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Job(Tool),
    Image,
    Warning,
    Failure,
    /// Of a real build.
    Stop,
}

impl Line {
    pub fn of(entry: Entry<'_>) -> Self {
        match (BuildLine::of_head(entry.head), Tool::of_program(entry.head)) {
            (Some(BuildLine::Ran(tool) | BuildLine::OnlyPrinted(tool)), _) => {
                // `llvm-foreach` goes by the tool that it runs.
                let mut inner = entry.args.iter().skip_while(|arg| *arg != "--").skip(1);
                let inner = inner.next().filter(|_| tool.name() == "llvm-foreach");
                Self::Job(inner.map_or(tool, |program| Tool::of_program(program)))
            }
            (Some(BuildLine::Image), _) => Self::Image,
            (Some(BuildLine::Stop), _) => Self::Stop,
            (None, Tool::Other(name)) if name == "warning" => Self::Warning,
            (None, Tool::Other(_)) => Self::Failure,
            (None, tool) => Self::Job(tool),
        }
    }

    pub fn is_message(&self) -> bool {
        matches!(self, Self::Warning | Self::Failure | Self::Stop)
    }

    /// Whether options or code pass through it on their way to a device.
    pub fn is_on_the_way(&self) -> bool {
        use Tool::{Cc1, LlvmLink, LlvmSpirv, SyclPostLink};
        !matches!(
            self,
            Self::Warning | Self::Job(Cc1 | LlvmLink | LlvmSpirv | SyclPostLink)
        )
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Job(tool) => tool.name(),
            Self::Image => "linked image",
            Self::Warning => "warning",
            Self::Failure | Self::Stop => "error",
        })
    }
}

/// Whether a step's options are seen to arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    ToTheDevices,
    /// No later step links them, or the build fails first.
    PartOfTheWay,
}

impl Reach {
    pub fn of(old: &Snapshot, new: &Snapshot, step: usize) -> Self {
        let arrives = |snapshot: &Snapshot| {
            let mut deliveries = snapshot
                .traces
                .iter()
                .map(|it| program::of_calls(it, Ocloc::usual()));
            deliveries.any(|it| {
                it.builds()
                    && it
                        .images
                        .iter()
                        .flat_map(|it| &it.making)
                        .any(|it| it.step >= step)
            })
        };
        if arrives(old) && arrives(new) {
            Self::ToTheDevices
        } else {
            Self::PartOfTheWay
        }
    }
}

pub fn is_known(line: &Line, removed: &[&[String]], added: &[&[String]], reach: Reach) -> bool {
    let names =
        |units: &[&[String]]| Vec::from_iter(units.iter().map(|it| shape::of_argument(&it[0])));
    let (before, after) = (names(removed), names(added));
    let mut all = before.iter().chain(&after).map(String::as_str);
    let is_carrier = |name: &String| CARRIERS.contains(&&**name);
    reach == Reach::ToTheDevices
        && match line {
            Line::Job(Tool::Ocloc) => all.all(|name| {
                !PLUMBING.contains(&name) && fwdcheck_ocloc::arity(Ocloc::usual(), name).is_some()
            }),
            Line::Job(Tool::OffloadWrapper | Tool::JitImage) => {
                all.all(|name| name.ends_with("-opts="))
            }
            Line::Job(Tool::Packager) => all.all(|name| name == "--image="),
            // A carrier under a new name is still one.
            Line::Job(Tool::LinkerWrapper) if before.is_empty() => after.iter().all(is_carrier),
            Line::Job(Tool::LinkerWrapper) => before.iter().all(is_carrier),
            _ => false,
        }
}

pub fn may_reorder(line: &Line, units: &[&[String]], reach: Reach) -> bool {
    let names = units.iter().map(|unit| shape::of_argument(&unit[0]));
    match line {
        Line::Job(Tool::Packager) | Line::Image => true,
        Line::Job(tool) if tool.is_backend() || *tool == Tool::LinkerWrapper => {
            reach == Reach::ToTheDevices
        }
        // Order matters to these only where an option is repeated.
        Line::Job(Tool::SyclPostLink | Tool::LlvmSpirv) => {
            let distinct: HashSet<_> = units.iter().collect();
            names.collect::<HashSet<_>>().len() == distinct.len()
        }
        _ => false,
    }
}
