//! The program that a compiler's jobs make, and the one that its real build made.

mod origins;

use fwdcheck_core::program::{Build, Format, Image, Ir, Kernel, Making, Program};
use fwdcheck_core::{DEFAULT_CONSTANTS_IMAGE, Failure, RealBuild, Scenario, Tool, Trace, Triple};
use fwdcheck_ocloc::{Member, Ocloc};

pub use self::origins::Compiled;
use self::origins::{KernelNames, Origins};
use crate::call::{BackendCall, calls};
use crate::gpu;
use crate::intent::request::Channel;

/// What the jobs make of each source's kernels, and the code that goes into a link and comes out for no device.
pub(crate) fn of_trace(
    scenario: &Scenario,
    trace: &Trace,
    calls: &[BackendCall],
) -> (Program, Vec<Compiled>) {
    let mut origins = Origins::of(scenario, trace, calls);
    let mut program = assemble(trace, calls, |call, image| {
        image.kernels = origins.take(call);
        // A toolchain may also tell sycl-post-link the GPUs of `spir64_gen`, only to filter its kernels.
        image
            .arch
            .take_if(|_| !origins.names_gpu_targets(call.step()));
    });
    let left_out = if program.builds() {
        origins.left_out()
    } else {
        Vec::new()
    };
    if !left_out.is_empty() {
        program.expect(left_out.iter().map(|it| Kernel::new(&it.source)));
    }
    (program, left_out)
}

/// What each backend is given, whether or not any code reaches it: all calls have one and the same kernel.
pub fn of_calls(trace: &Trace, ocloc: &Ocloc) -> Program {
    assemble(trace, &calls(trace, ocloc), describe_call)
}

/// The image of [`of_calls`] for one call, had its backend got `args`.
pub(crate) fn image_of_call(call: &BackendCall, args: &[&str], builds: &[gpu::Build]) -> Image {
    let mut image = image(call, args, builds);
    describe_call(call, &mut image);
    image
}

fn describe_call(call: &BackendCall, image: &mut Image) {
    let making = image.making.get_or_insert_default();
    making.step = call.step();
    making.libraries = owned(&call.libraries());
    making.post_link_targets = call.post_link_targets().map(str::to_owned).collect();
    image.kernels = vec![Kernel::new("")];
}

/// What a real build has made. Nothing if it could not be built here.
pub fn of_build(scenario: &Scenario, build: &RealBuild, ocloc: &Ocloc) -> Option<Program> {
    if build.not_built().is_some() {
        return None;
    }
    let links = |step: usize| {
        scenario.steps[step]
            .invocation()
            .is_some_and(|it| !it.files.compile_only)
    };
    let has_link = (0..scenario.steps.len()).any(links);
    let (mut program, mut names) = (Program::default(), KernelNames::default());
    // A link's output has the finished code of its objects too.
    for file in build
        .programs
        .iter()
        .filter(|it| links(it.step) || !has_link)
    {
        for linked in &file.images {
            let made = linked.trace();
            let mut part = assemble(&made, &calls(&made, ocloc), |_, image| {
                // A GPU may rightly go without the kernel that needs fp64.
                let marks = linked.kernels.iter().filter(|mark| !mark.needs_fp64);
                image.kernels = marks
                    .map(|mark| names.of(&mark.source, has_link.then_some(file.step)))
                    .collect();
                image.arch = linked.arch.clone().filter(|_| linked.triple == Triple::Gpu);
                image.is_unregistered = linked.is_unregistered;
            });
            program.images.append(&mut part.images);
            program.failures.append(&mut part.failures);
        }
    }
    Some(failing(program, build.failure.as_ref()))
}

fn assemble(
    trace: &Trace,
    calls: &[BackendCall],
    mut complete: impl FnMut(&BackendCall, &mut Image),
) -> Program {
    let mut program = Program::of(Vec::with_capacity(calls.len()));
    for call in calls.iter().filter(|it| trace.completes(it.step())) {
        if let Some(Err(refusal)) = &call.outcome {
            program.failures.push(format!("ocloc: {refusal}"));
            continue;
        }
        let mut image = image(call, &call.backend, call.builds());
        complete(call, &mut image);
        program.images.push(image);
    }
    failing(program, trace.failure.as_ref())
}

fn failing(mut program: Program, failure: Option<&Failure>) -> Program {
    let reason = failure.map(|it| it.reason().trim().to_owned());
    program.failures.extend(reason);
    program.failures.dedup();
    program
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|it| (*it).to_owned()).collect()
}

fn image(call: &BackendCall, args: &[&str], builds: &[gpu::Build]) -> Image {
    let mut image = Image::new(call.triple());
    let post_link = call.chain.job(&Tool::SyclPostLink);
    let mut making = Making {
        translator_options: owned(call.tokens(Channel::Translator)),
        adds_default_constants: call.triple().is_spir_aot()
            && post_link.is_some_and(|job| job.has(DEFAULT_CONSTANTS_IMAGE)),
        ..Making::default()
    };
    image.format = match call.triple() {
        Triple::Gpu if builds.iter().any(|it| it.member.is_some()) => Format::FatArchive,
        Triple::Gpu => Format::GpuBinary,
        Triple::Cpu => {
            making.cpu_options = owned(args);
            Format::CpuBinary
        }
        triple => {
            (image.compile_options, image.link_options) =
                (args.join(" "), call.tokens(Channel::ImageLink).join(" "));
            if triple.is_jit() {
                Format::Spirv
            } else {
                Format::VendorBinary
            }
        }
    };
    // A fat archive keeps the options of the first member that has any.
    let options = builds
        .iter()
        .map(|it| &it.options)
        .find(|it| !it.is_empty());
    image.ir = builds.first().filter(|it| it.has_ir()).map(|_| Ir {
        options: options.cloned().unwrap_or_default(),
        bytes: 0,
    });
    image.builds = builds.iter().map(build).collect();
    image.making = Some(making);
    image.arch = call.compile_target();
    image
}

fn build(built: &gpu::Build) -> Build {
    Build {
        product: match built.member {
            Some(Member::Product(product)) => Some(product.name().to_owned()),
            _ => None,
        },
        internal_options: built.internal_options.clone(),
        settings: built.settings.iter().map(ToString::to_string).collect(),
        ..Build::new(Some(built.ip), &built.options)
    }
}
