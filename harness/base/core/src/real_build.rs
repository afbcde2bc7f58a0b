//! What a real build of a scenario ran and made, as against what the compiler says that it would.

use crate::Trace;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::program::ArchName;
use crate::{Arg, Failure, FailureKind, Job, Tool, Triple};

/// Starts the name of each tool in [`RealBuild::lines`], so that none passes for a job of a trace.
const LINE_MARK: &str = "build:";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RealBuild {
    /// Each distinct run of a compiler's tool, with every argument that can change device code. A
    /// temporary file is named after the tool that made it, and after whose code it holds.
    pub ran: Vec<Job>,
    /// The jobs that `-###` prints and that did not run as printed, written likewise.
    pub only_printed: Vec<Job>,
    /// What each step wrote, as far as it holds finished device code.
    pub programs: Vec<LinkedFile>,
    /// Why the build ended early. If its kind is `Unsupported`, it is no fault of the compiler.
    pub failure: Option<Failure>,
}

/// A program, a library, or an object of `-fsycl-link` or `-fno-sycl-rdc`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkedFile {
    pub step: usize,
    /// The sources whose kernels each of its targets must have: those that went into it, not by way
    /// of an archive, and were compiled for the same targets.
    pub sources: Vec<String>,
    pub images: Vec<LinkedImage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkedImage {
    pub triple: Triple,
    /// The call that made its code, or the options that it stores for the runtime. Nothing if an AOT
    /// image holds anything but a backend's output.
    pub backend: Option<Job>,
    /// The kernels that it offers to the runtime, sorted.
    pub listed: Vec<Mark>,
    /// The kernels that its code has, sorted.
    pub kernels: Vec<Mark>,
    /// The one GPU that the run time takes it for: its `compile_target`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arch: Option<ArchName>,
    /// No constructor hands it to the run time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unregistered: bool,
    /// What else shapes how it runs: its properties, and what its SPIR-V declares.
    pub traits: Vec<String>,
    /// A hash of its code, unless that names the folder that it was built in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

impl LinkedImage {
    /// A trace of its backend alone.
    pub fn trace(&self) -> Trace {
        Trace::of(Vec::from_iter(self.backend.clone()))
    }
}

/// What the name of a marked kernel tells of the compile that made it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark {
    pub source: String,
    pub triple: Triple,
    /// Its `__SYCL_TARGET_…` macro as a target: `intel_gpu_pvc`.
    pub target: Option<String>,
    /// Each source has a second kernel, which a GPU without fp64 is meant to go without.
    pub needs_fp64: bool,
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = self.target.as_deref().unwrap_or(self.triple.short_name());
        let kind = if self.needs_fp64 { "+fp64" } else { "" };
        write!(f, "{}@{target}{kind}", self.source)
    }
}

/// The kinds of [`RealBuild::lines`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildLine {
    Ran(Tool),
    OnlyPrinted(Tool),
    Image,
    /// The step was not built, or its build failed.
    Stop,
}

impl BuildLine {
    /// Nothing for the first word of a trace's line.
    pub fn of_head(head: &str) -> Option<Self> {
        Some(match head.strip_prefix(LINE_MARK)? {
            "image" => Self::Image,
            "stop" => Self::Stop,
            tool => match tool.strip_prefix("printed:") {
                Some(tool) => Self::OnlyPrinted(Tool::of_program(tool)),
                None => Self::Ran(Tool::of_program(tool)),
            },
        })
    }

    fn job(&self, step: usize, args: Vec<impl Into<Arg>>) -> Job {
        let tool = Tool::Other(Box::from(match self {
            Self::Ran(tool) => format!("{LINE_MARK}{tool}"),
            Self::OnlyPrinted(tool) => format!("{LINE_MARK}printed:{tool}"),
            Self::Image => format!("{LINE_MARK}image"),
            Self::Stop => format!("{LINE_MARK}stop"),
        }));
        Job {
            step,
            ..Job::new(tool, args)
        }
    }
}

impl RealBuild {
    /// Gives each step another number. What belongs to a step without one is dropped, but for its
    /// failure, which becomes the first step's.
    pub fn renumber(&mut self, number_of: impl Fn(usize) -> Option<usize>) {
        let renumber = |step: &mut usize| number_of(*step).map(|number| *step = number).is_some();
        self.ran.retain_mut(|job| renumber(&mut job.step));
        self.only_printed.retain_mut(|job| renumber(&mut job.step));
        self.programs
            .retain_mut(|program| renumber(&mut program.step));
        if let Some(failure) = &mut self.failure {
            failure.step = number_of(failure.step).unwrap_or_default();
        }
    }

    /// Why it could not be built here, through no fault of the compiler.
    pub fn not_built(&self) -> Option<&str> {
        let failure = self.failure.as_ref();
        (failure.filter(|it| it.kind == FailureKind::Unsupported)).map(Failure::reason)
    }

    pub fn image_count(&self) -> usize {
        self.programs.iter().map(|it| it.images.len()).sum()
    }

    /// Step by step: the tools as they ran, then what was only printed, the images and any failure.
    pub fn in_order(&self) -> Vec<Job> {
        let line = |kind: fn(Tool) -> BuildLine, job: &Job| {
            kind(job.tool.clone()).job(job.step, job.args.clone())
        };
        let (ran, printed) = (self.ran.iter(), self.only_printed.iter());
        let mut lines = Vec::from_iter(ran.map(|it| line(BuildLine::Ran, it)));
        lines.extend(printed.map(|it| line(BuildLine::OnlyPrinted, it)));
        for program in &self.programs {
            for image in &program.images {
                let mut args = vec![image.triple.short_name().to_owned()];
                args.extend(image.kernels.iter().map(|mark| format!("kernel={mark}")));
                args.extend_from_slice(&image.traits);
                lines.push(BuildLine::Image.job(program.step, args));
            }
        }
        let failure = self.failure.iter();
        lines.extend(failure.map(|it| BuildLine::Stop.job(it.step, vec![it.reason().to_owned()])));
        lines.sort_by_key(|job| job.step);
        lines
    }

    /// All that a baseline holds a later build to. Each line stands once and they are sorted, as the
    /// order of independent jobs changes nothing.
    pub fn lines(&self) -> Vec<Job> {
        let mut lines = self.in_order();
        fn order(job: &Job) -> (usize, &str, &[Arg]) {
            (job.step, job.tool.name(), &job.args)
        }
        lines.sort_by(|a, b| order(a).cmp(&order(b)));
        lines.dedup();
        lines
    }
}

/// Whether a word of an image's line is the value of a property that holds bytes: `syclKernelParamOpt=…`.
pub fn is_detailed_trait(word: &str) -> bool {
    word.strip_prefix("sycl")
        .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_uppercase()))
}

/// With each list whose order means nothing as one sorted argument for each item, also inside a string of options.
pub fn with_lists_apart(args: impl IntoIterator<Item = String>) -> Vec<String> {
    const LISTS: [&str; 3] = [
        "-spirv-ext=",
        "-spirv-allow-unknown-intrinsics=",
        "-sycl-device-libraries=",
    ];
    let items_start = |word: &str| {
        LISTS
            .iter()
            .find_map(|name| Some(word.find(name)? + name.len()))
    };
    let mut apart = Vec::new();
    for arg in args {
        if items_start(&arg).is_none() {
            apart.push(arg);
            continue;
        }
        for word in arg.split_whitespace() {
            let (name, list) = word.split_at(items_start(word).unwrap_or(word.len()));
            // `all` takes back what stands before it, and of `+X` and `-X` the last counts.
            let mut items = std::collections::BTreeMap::new();
            for item in list.split(',') {
                let subject = item.trim_start_matches(['+', '-']);
                items.retain(|_, _| subject != "all");
                items.insert((subject != "all", subject), item);
            }
            apart.extend(items.into_values().map(|item| [name, item].concat()));
        }
    }
    apart
}
