//! Options for the tools before the backend: the device compile, and sycl-post-link.

use crate::gpu;
use fwdcheck_core::{DEFAULT_CONSTANTS_IMAGE, Job, Tool, Triple, words};
use fwdcheck_ocloc::Ocloc;

use super::way::flag_waypoint;
use crate::call::BackendCall;
use crate::intent::flags::{Addressed, Carrier, Flags, Given, Listed, TargetName};
use crate::{Device, Finding, Hop, Rule, Waypoint};

/// One job that a flag may be for.
struct Run<'a> {
    job: &'a Job,
    /// Nothing for the host's compile.
    target: Option<&'a Listed<'a>>,
}

/// `jobs` and `calls` are those of the step.
pub fn judge(flags: &Flags<'_>, jobs: &[Job], calls: &[BackendCall<'_>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for given in &flags.tool_givens {
        let (runs, option) = match (given.carrier, definition(given.value)) {
            (Carrier::PostLink, _) => (
                post_links(flags, calls),
                given.tokens.iter().map(ToString::to_string).collect(),
            ),
            (_, Some(option)) => (compiles(flags, jobs), option),
            // The driver translates any other option, and only the driver knows into what.
            (_, None) => continue,
        };
        for run in runs.iter().filter(|_| !option.is_empty()) {
            let is_same =
                |other: &&Given<'_>| (other.carrier, other.value) == (given.carrier, given.value);
            let mentions = flags
                .tool_givens
                .iter()
                .filter(is_same)
                .map(|it| run.addressed_by(it));
            let rule = match (run.has(&option), run.addressed_by(given), mentions.max()) {
                (false, Addressed::Yes, _) => Rule::Lost,
                (true, _, Some(Addressed::No)) if run.has_no_other_source(&option, flags) => {
                    Rule::Leaked
                }
                _ => continue,
            };
            findings.push(run.finding(rule, given));
        }
    }
    if flags
        .implied_for_post_link
        .contains(&DEFAULT_CONSTANTS_IMAGE)
    {
        let lacks_it = |run: &Run| {
            run.target
                .is_some_and(|it| it.target.triple().is_spir_aot())
                && !run.has(&[DEFAULT_CONSTANTS_IMAGE.to_owned()])
        };
        let runs = post_links(flags, calls).into_iter().filter(lacks_it);
        findings.extend(runs.map(|it| it.without_default_constants()));
    }
    findings
}

/// `-DA` as `cc1` is given it.
fn definition(value: &str) -> Option<Vec<String>> {
    let (flag, name) = value.split_at_checked(2)?;
    (matches!(flag, "-D" | "-U") && !name.is_empty())
        .then(|| vec![flag.to_owned(), name.to_owned()])
}

fn listed_for<'a>(
    flags: &'a Flags<'a>,
    triple: Triple,
    is_named: impl Fn(&str) -> bool,
) -> Option<&'a Listed<'a>> {
    let mut targets = flags
        .targets
        .iter()
        .filter(|it| it.target.triple() == triple);
    let named = (targets.clone()).find(|it| it.target.arch().is_some_and(&is_named));
    named.or_else(|| targets.find(|it| it.target == TargetName::Triple(triple)))
}

fn compiles<'a>(flags: &'a Flags<'a>, jobs: &'a [Job]) -> Vec<Run<'a>> {
    let is_compile = |job: &&Job| job.tool == Tool::Cc1 && job.value_after("-x") != Some("ir");
    let run = |job: &'a Job| {
        let Some(triple) = job.value_after("-triple").and_then(Triple::parse) else {
            return Some(Run { job, target: None });
        };
        let is_named = |arch: &str| {
            let ending = format!("_GPU_{}__", arch.to_ascii_uppercase());
            triple == Triple::Cpu
                || job
                    .values("-D__SYCL_TARGET_")
                    .any(|it| it.ends_with(&ending))
        };
        let target = Some(listed_for(flags, triple, is_named)?);
        Some(Run { job, target })
    };
    jobs.iter().filter(is_compile).filter_map(run).collect()
}

fn post_links<'a>(flags: &'a Flags<'a>, calls: &'a [BackendCall<'a>]) -> Vec<Run<'a>> {
    let run = |call: &'a BackendCall<'a>| {
        let job = call.chain.job(&Tool::SyclPostLink)?;
        let target = listed_for(flags, call.triple(), |arch| builds(call, arch))?;
        // A GPU that is both a target and `spir64_gen`'s device has calls that look alike.
        let is_ambiguous = target.target.intel_gpu().is_some()
            && flags.lists(TargetName::Triple(Triple::Gpu))
            && calls
                .iter()
                .filter(|other| other.triple() == Triple::Gpu)
                .all(|other| is_for_a_named_gpu(flags, other));
        let target = Some(target);
        (!is_ambiguous).then_some(Run { job, target })
    };
    calls.iter().filter_map(run).collect()
}

fn is_for_a_named_gpu(flags: &Flags<'_>, call: &BackendCall<'_>) -> bool {
    let mut named = flags.targets.iter().filter_map(|it| it.target.arch());
    named.any(|arch| builds(call, arch))
}

/// The first `-device` is the target's own.
fn builds(call: &BackendCall<'_>, arch: &str) -> bool {
    let is_same = |device| gpu::are_same(arch, device, Ocloc::usual());
    call.triple() != Triple::Gpu || call.devices.first().copied().is_some_and(is_same)
}

impl Run<'_> {
    fn addressed_by(&self, given: &Given<'_>) -> Addressed {
        let Some(listed) = self.target else {
            return Addressed::No;
        };
        let is_for_its_triple =
            given.address.and_then(Triple::parse) == Some(listed.target.triple());
        match given.addresses(listed) {
            // One toolchain compiles for all arches of a triple.
            Addressed::No if is_for_its_triple && given.carrier == Carrier::Frontend => {
                Addressed::Perhaps
            }
            addressed => addressed,
        }
    }

    fn has(&self, option: &[String]) -> bool {
        self.job
            .args
            .windows(option.len())
            .any(|args| args == option)
    }

    /// Whether the option can have come from no other flag, and not from the driver itself.
    fn has_no_other_source(&self, option: &[String], flags: &Flags<'_>) -> bool {
        match self.job.tool {
            Tool::Cc1 => !flags.definitions.contains(&&*option[1]),
            _ => {
                !is_post_links_own(&option[0])
                    && !flags.implied_for_post_link.contains(&&*option[0])
            }
        }
    }

    fn device(&self) -> Option<Device> {
        let target = self.target?.target;
        Some(gpu::receiver(
            target.triple(),
            target.intel_gpu(),
            Ocloc::usual(),
        ))
    }

    fn without_default_constants(&self) -> Finding {
        const FLAG: &str = "-fsycl-add-default-spec-consts-image";
        let message = format!(
            "`{FLAG}` adds no image for {}",
            self.target.map_or("", |it| it.spelling)
        );
        let lack = format!("lacks {DEFAULT_CONSTANTS_IMAGE}");
        let arrival = Waypoint::new(Hop::PostLink, "post-link argv", lack).bad_if(true);
        let finding = Finding::error(Rule::Lost, message)
            .about(FLAG)
            .on(self.device());
        let fix = format!(
            "give `-Xdevice-post-link {DEFAULT_CONSTANTS_IMAGE}` to a link that has only AOT targets"
        );
        let way = vec![Waypoint::new(Hop::Flag, "flag", FLAG), arrival];
        finding.at_hop(Hop::PostLink, way).with_fix(fix)
    }

    fn finding(&self, rule: Rule, given: &Given<'_>) -> Finding {
        let (hop, label, tool) = match given.carrier {
            Carrier::PostLink => (Hop::PostLink, "post-link argv", "sycl-post-link"),
            _ => (Hop::Driver, "cc1 argv", "the compile"),
        };
        let whose = self.target.map_or("the host", |listed| listed.spelling);
        let option = words::join_shell(&[given.value]);
        let address = given.address.unwrap_or("the device");
        let (state, fate) = match rule {
            Rule::Lost => ("lacks it", "never reaches".to_owned()),
            _ => ("has it", format!("is addressed to {address}, and leaks to")),
        };
        let message = format!("`{option}` {fate} {tool} for {whose}");
        let arrival = Waypoint::new(hop, label, state).bad_if(true);
        Finding {
            option: Some(option),
            device: self.device(),
            subject: Some(whose.to_owned()),
            flag: Some(given.place),
            ..Finding::error(rule, message).at_hop(hop, vec![flag_waypoint(given), arrival])
        }
    }
}

/// Whether a driver passes this to sycl-post-link by itself.
fn is_post_links_own(option: &str) -> bool {
    [
        "-O",
        "-device-globals",
        "-emit-",
        "-lower-esimd",
        "-properties",
        "-spec-const=",
        "-split",
        "-symbols",
    ]
    .iter()
    .any(|start| option.starts_with(start))
}
