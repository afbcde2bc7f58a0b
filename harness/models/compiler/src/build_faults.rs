//! What goes wrong in tools, and for flags, that no trace follows. On a real compiler, only a build shows it.

use foldhash::{HashMap, HashSet};
use fwdcheck_core::flags::{Invocation, Meaning, Setting};
use fwdcheck_core::quirks::{Quirk, Quirks};
use fwdcheck_core::{Failure, FailureKind, OffloadModel, Scenario, Trace, file_name};

use crate::Pipeline;

#[derive(Debug, Default)]
pub struct BuildFaults<'a> {
    /// With the change that mends it.
    pub failure: Option<(Failure, &'static str)>,
    /// The sources whose kernels a link drops, each with the step that compiles it and the cause.
    pub dropped: Vec<(usize, &'a str, Quirk)>,
}

/// A step that compiles device code, and the step that takes it: itself, or a link.
struct Way<'a> {
    compile: &'a Invocation<'a>,
    link: &'a Invocation<'a>,
    is_old: bool,
    is_archived: bool,
    /// A backend has run, as with `-fno-sycl-rdc`.
    is_finished: bool,
}

/// A quirk, when it strikes, the words of the tool, and the fix.
type Row = (Quirk, fn(&Way) -> bool, &'static str, &'static str);

const FAILURES: [Row; 7] = [
    (
        Quirk::HostCompilerRefusesLto,
        |it| it.compile.has(Meaning::HostCompiler) && it.compile.has_host_lto(),
        "unsupported output type when using external host compiler",
        "compile without `-flto`, `-ipo` and `-fast`, or without `-fsycl-host-compiler`",
    ),
    (
        Quirk::HostCompilerRefusesSpirv,
        |it| {
            !it.is_old && it.compile.has(Meaning::HostCompiler) && it.compile.makes_spirv_objects()
        },
        "SPIR-V fat objects must be generated with --offload-new-driver",
        "compile without `-fsycl-device-obj=spirv`, or without `-fsycl-host-compiler`",
    ),
    (
        Quirk::NoRdcRefusesSpirv,
        |it| {
            it.is_old
                && it.is_finished
                && it.compile.files.compile_only
                && it.compile.makes_spirv_objects()
        },
        "expected top-level entity",
        "compile without `-fsycl-device-obj=spirv`, or without `-fno-sycl-rdc`",
    ),
    (
        Quirk::DeviceLinkRefusesArchives,
        |it| it.is_old && it.is_archived && it.link.set_by(Setting::DeviceLink).is_some(),
        "cannot specify -o when generating multiple output files",
        "give `-fsycl-link` the library's objects, as it takes no archive",
    ),
    (
        Quirk::NoRdcRefusesArchives,
        |it| {
            it.is_old
                && it.is_archived
                && it.is_finished
                && it.link.disables(Setting::RelocatableDeviceCode)
        },
        "empty table",
        "leave `-fno-sycl-rdc` out of the link, as the library's code is finished",
    ),
    (
        Quirk::LtoArchiveUnindexed,
        |it| it.is_old && it.is_archived && it.compile.has_host_lto(),
        "archive has no index",
        "compile the static library's SYCL sources without `-flto`, `-ipo` and `-fast`",
    ),
    (
        Quirk::LtoArchiveNeedsLtoLink,
        |it| it.is_archived && it.compile.has_host_lto() && !it.link.has_host_lto(),
        "file format not recognized",
        "give the link `-flto` too",
    ),
];

impl Pipeline {
    /// Of the steps that `trace` gets through.
    pub fn build_faults<'a>(&self, scenario: &'a Scenario, trace: &Trace) -> BuildFaults<'a> {
        let mut faults = BuildFaults::default();
        let is_suspect = |line: &Invocation| line.has_host_lto() || line.makes_spirv_objects();
        // An archive is suspect too.
        if self.quirks == Quirks::NONE
            || !trace.is_ok()
            || scenario
                .steps
                .iter()
                .all(|it| it.invocation().is_some_and(|it| !is_suspect(it)))
        {
            return faults;
        }
        let (mut objects, mut archives) =
            (HashMap::default(), HashMap::<&str, Vec<usize>>::default());
        for (step, args) in scenario.steps.iter().enumerate() {
            if let Some(it) = args.archive() {
                let members = it.members.iter().filter_map(|it| objects.get(it.as_str()));
                archives.insert(file_name(it.archive), members.copied().collect());
            }
            let Some(link) = args.invocation().filter(|it| it.offloads()) else {
                continue;
            };
            let is_old = trace.model_of_step(step) != Some(OffloadModel::New);
            let whole = HashSet::from_iter(link.whole_archives.iter().map(|it| file_name(it)));
            let mut taken =
                Vec::from_iter(link.files.sources().next().map(|_| (step, None, false)));
            let inputs = link.files.inputs.iter().map(|it| file_name(it.path).into());
            for name in inputs.chain(link.library_files()) {
                let is_exact = link
                    .libraries
                    .iter()
                    .any(|it| it.strip_prefix(':') == Some(&name));
                let members = archives.get(&*name).into_iter().flatten();
                taken.extend(members.map(|&it| (it, Some(whole.contains(&*name)), is_exact)));
            }
            for (compiled_at, is_whole, is_exact) in taken {
                let Some(compile) = scenario.steps[compiled_at].invocation() else {
                    continue;
                };
                let is_finished = trace.has_backend_job(compiled_at);
                let way = Way {
                    compile,
                    link,
                    is_old,
                    is_archived: is_whole.is_some(),
                    is_finished,
                };
                if let Some((.., words, fix)) = FAILURES
                    .iter()
                    .find(|(quirk, strikes, ..)| self.quirks.has(*quirk) && strikes(&way))
                {
                    faults.failure =
                        Some((Failure::new(step, FailureKind::ToolFailed, *words), fix));
                    return faults;
                }
                let is_searched = is_whole.is_some_and(|is_whole| is_old || !is_whole);
                let drops = [
                    (Quirk::ExactLibraryNameUnread, is_old && is_exact),
                    (
                        Quirk::SpirvArchiveDropped,
                        is_searched && compile.makes_spirv_objects(),
                    ),
                ];
                if let Some((quirk, _)) = drops
                    .into_iter()
                    .find(|(quirk, strikes)| *strikes && !is_finished && self.quirks.has(*quirk))
                {
                    faults
                        .dropped
                        .extend(compile.files.sources().map(|it| (compiled_at, it, quirk)));
                }
            }
            if link.files.compile_only {
                objects.extend(link.files.outputs().into_iter().map(|it| (it, step)));
            }
        }
        faults
    }
}
