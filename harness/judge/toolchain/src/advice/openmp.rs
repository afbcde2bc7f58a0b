//! The basics of OpenMP offload with `icpx`, `icx` and `ifx`: the target, the backend's options, and the step at which each counts.

use fwdcheck_core::program::{Build, Format, Image, Kernel, Program};
use fwdcheck_core::{Triple, words};
use fwdcheck_ocloc::{Ocloc, compile};
use fwdcheck_rules::{Finding, Rule, ignored_options};

use super::ocloc_call::of_ocloc_call;

const TARGETS: [&str; 5] = [
    "-fopenmp-targets=",
    "/Qopenmp-targets:",
    "/Qopenmp-targets=",
    "-Qopenmp-targets:",
    "-Qopenmp-targets=",
];
const INTEL_OPENMP: [&str; 6] = [
    "-fiopenmp",
    "-qopenmp",
    "/Qiopenmp",
    "/Qopenmp",
    "-Qiopenmp",
    "-Qopenmp",
];
const CARRIERS: [&str; 3] = [
    "-Xopenmp-target-backend",
    "-Xopenmp-target-linker",
    "-Xsycl-target-backend",
];
const TO_GPU: &str = "`-Xopenmp-target-backend=spir64_gen \"-device NAME\"`";

/// The flags of one command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OpenMpStep {
    is_fortran: bool,
    has_intel_openmp: bool,
    has_other_openmp: bool,
    /// Those of the last flag that lists any.
    targets: Vec<String>,
    /// Each flag for a backend, with its value.
    options: Vec<(String, String)>,
}

/// What a link makes, or would make of a compile step's flags.
#[derive(Debug, Default)]
pub struct Offload {
    /// Nothing where no link is known, or the link fails.
    pub program: Option<Program>,
    pub fails: bool,
    pub findings: Vec<Finding>,
}

impl OpenMpStep {
    /// Nothing unless it offloads, to Intel's devices alone and in the old offload model.
    pub fn of(compiler: &str, args: &[&str]) -> Option<Self> {
        let mut step = Self {
            is_fortran: compiler.contains("ifx")
                || compiler.contains("fort")
                || compiler.contains("mpif"),
            ..Self::default()
        };
        for (at, &arg) in args.iter().enumerate() {
            if let Some(list) = TARGETS.iter().find_map(|it| arg.strip_prefix(it)) {
                // Options for the device's compile may follow a target after `=`.
                let targets = list.split(',').filter_map(|it| it.split('=').next());
                step.targets = targets.map(str::to_owned).collect();
            } else if arg == "-Xs" || CARRIERS.iter().any(|it| arg.starts_with(it)) {
                let value = *args.get(at + 1)?;
                step.options.push((arg.to_owned(), value.to_owned()));
            }
            step.has_intel_openmp |= INTEL_OPENMP.contains(&arg);
            step.has_other_openmp |= arg == "-fopenmp";
        }
        let is_known = |it: &String| {
            it.starts_with("intel_gpu_")
                || matches!(Triple::parse(it), Some(Triple::Gpu | Triple::Cpu))
                || it.split('-').next() == Some("spir64")
        };
        (!step.targets.is_empty()
            && step.targets.iter().all(is_known)
            && !args.contains(&"--offload-new-driver")
            && !compiler.contains("clang"))
        .then_some(step)
    }

    fn triples(&self) -> impl Iterator<Item = Triple> {
        self.targets.iter().filter_map(|it| Triple::parse(it))
    }

    fn refusal(&self, is_link: bool) -> Option<Finding> {
        let refused = |what: &str, fix: &str| {
            let message = format!("the driver refuses {what}");
            Some(Finding::error(Rule::DriverRefuses, message).with_fix(fix))
        };
        let mut targets = self.targets.iter();
        if let Some(gpu) = targets.find_map(|it| it.strip_prefix("intel_gpu_")) {
            let fix = format!(
                "write `-fopenmp-targets=spir64_gen`, and `-Xopenmp-target-backend \"-device {gpu}\"` at the link"
            );
            let message =
                format!("`intel_gpu_{gpu}` is a target of SYCL, and OpenMP has no such one");
            return Some(Finding::error(Rule::UnknownTarget, message).with_fix(fix));
        }
        // ifx only warns of `-fopenmp`, and gives an option without a target to every target.
        if !(self.has_intel_openmp || (self.is_fortran && self.has_other_openmp)) {
            return refused(
                "`-fopenmp-targets=` without `-fiopenmp`",
                "add `-fiopenmp` to that step, in place of any `-fopenmp`",
            );
        }
        let is_unaddressed =
            |(flag, _): &(String, String)| flag.starts_with("-Xopenmp") && !flag.contains('=');
        if is_link
            && !self.is_fortran
            && self.targets.len() > 1
            && self.options.iter().any(is_unaddressed)
        {
            return refused(
                "`-Xopenmp-target-backend` without a target, as there are several",
                &format!("write {TO_GPU}"),
            );
        }
        None
    }

    fn options_for(&self, triple: Triple) -> Vec<String> {
        let reaches = |(flag, _): &&(String, String)| {
            let target = flag.split_once('=').map(|(_, it)| Triple::parse(it));
            !flag.starts_with("-Xsycl") && target.is_none_or(|it| it == Some(triple))
        };
        let values = self.options.iter().filter(reaches);
        values.flat_map(|(_, it)| words::split_gnu(it)).collect()
    }

    /// The link's flags that reach none of its targets.
    fn idle_options(&self) -> impl Iterator<Item = Finding> {
        self.options.iter().filter_map(|(flag, value)| {
            let (why, fix) = match flag.split_once('=') {
                _ if flag.starts_with("-Xsycl") => (
                    "it is SYCL's flag, which OpenMP offload ignores",
                    "write `-Xopenmp-target-backend`",
                ),
                Some((_, target)) if self.triples().all(|it| Triple::parse(target) != Some(it)) => {
                    (
                        "that is none of the link's targets",
                        "address it to one of `-fopenmp-targets=`",
                    )
                }
                _ => return None,
            };
            let typed = words::join_shell(&[flag, value]);
            let advice =
                Finding::error(Rule::Ineffective, format!("`{typed}` has no effect: {why}"));
            Some(advice.about(value).with_fix(fix))
        })
    }
}

/// `link` is `Some(None)` for a link that names no OpenMP target.
pub fn judge(
    compiles: &[&OpenMpStep],
    link: Option<Option<&OpenMpStep>>,
    ocloc: &Ocloc,
) -> Offload {
    let refusal = compiles.iter().find_map(|it| it.refusal(false));
    let mut offload = Offload::default();
    if let Some(refusal) = refusal.or_else(|| link??.refusal(true)) {
        (offload.fails, offload.findings) = (true, vec![refusal]);
        return offload;
    }
    let linked = Vec::from_iter(link.flatten().into_iter().flat_map(OpenMpStep::triples));
    let at_link = link.flatten().map_or(&[][..], |it| &it.options);
    let findings = &mut offload.findings;
    for step in compiles {
        if link.is_some() && step.triples().all(|it| !linked.contains(&it)) {
            let targets = step.targets.join(",");
            let message = format!(
                "an object's target regions are compiled for `{targets}`, which the link does not name, so the program has no device code for them"
            );
            let fix =
                format!("link with the same compiler and `-fiopenmp -fopenmp-targets={targets}`");
            let advice = Finding::error(Rule::CodeLeftOut, message);
            findings.push(advice.about(&targets).with_fix(fix));
        }
        for (flag, value) in &step.options {
            if at_link.iter().all(|(_, it)| it != value) {
                let typed = words::join_shell(&[flag, value]);
                let message = format!(
                    "`{typed}` has no effect at a compile step: the backend runs at the link"
                );
                let advice = Finding::warning(Rule::Ineffective, message);
                findings.push(advice.about(value).with_fix("give it to the link"));
            }
        }
    }
    if let Some(link) = link.flatten() {
        offload.findings.extend(link.idle_options());
        add_images(&mut offload, link, ocloc);
    }
    Finding::dedup(&mut offload.findings);
    offload
}

fn add_images(offload: &mut Offload, link: &OpenMpStep, ocloc: &Ocloc) {
    let mut program = Program::default();
    let has_gpu = link.triples().any(|it| it == Triple::Gpu);
    for triple in link.triples() {
        let (args, mut image) = (link.options_for(triple), Image::new(triple));
        image.kernels.push(Kernel::new(""));
        match (triple, compile(ocloc, &args)) {
            (Triple::Gpu, Ok(builds)) => {
                image.format = Format::GpuBinary;
                for built in builds {
                    image.builds.push(Build::new(Some(built.ip), built.options));
                }
            }
            (Triple::Gpu, Err(_)) => {
                offload.fails = true;
                let refusal = of_ocloc_call(&args, ocloc).map(|it| match it.rule {
                    Rule::NoDevice => it.with_fix(format!("give the link {TO_GPU}")),
                    _ => it,
                });
                offload.findings.extend(refusal);
            }
            (Triple::Cpu, _) => image.format = Format::CpuBinary,
            _ => {
                (image.format, image.compile_options) = (Format::Spirv, args.join(" "));
                offload.findings.extend((!has_gpu).then(|| jit_only(&args)));
            }
        }
        program.images.push(image);
    }
    offload.findings.extend(ignored_options::findings(&program));
    offload.program = (!offload.fails).then_some(program);
}

/// `args` are the options of the JIT image.
fn jit_only(args: &[String]) -> Finding {
    let device = args.iter().skip_while(|it| *it != "-device").nth(1);
    let finding = match device {
        Some(device) => Finding::error(
            Rule::DeviceWithoutAot,
            format!(
                "`-device {device}` builds nothing: `spir64` is a JIT target, so ocloc never runs"
            ),
        ),
        None => Finding::warning(
            Rule::NoReadyCode,
            "the OpenMP target regions have a JIT image only, so the GPU driver compiles them at each start, which can take many minutes",
        ),
    };
    finding.with_fix(format!(
        "for AOT code, write `-fopenmp-targets=spir64_gen` at the compile and the link, and give the link {}",
        TO_GPU.replace("NAME", device.map_or("NAME", |it| it))
    ))
}
