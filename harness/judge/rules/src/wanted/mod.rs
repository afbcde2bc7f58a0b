//! The devices that matter to the user: those of `--on` and `--expect-device`.

mod fix;
mod names;

use fwdcheck_core::program::Format;
use std::collections::BTreeMap;

use fwdcheck_core::Triple;
use fwdcheck_core::program::{Image, Kernel, KernelGroup, Program};
use fwdcheck_runtime::{Gpu, Lack, Launch, Outcome, Reason};

pub use self::names::{UnknownDevice, Wanted, WantedKind, gpus_named};
use crate::{Detail, Device, Finding, Hop, Rule, kernels_in_words, runs};

#[derive(Clone, Debug, Default)]
pub struct WantedDevices {
    /// Every kernel has to run on these.
    pub on: Vec<Wanted>,
    /// On these, every kernel has to start from AOT code.
    pub expected: Vec<Wanted>,
}

/// What keeps some kernels from being as wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shortfall {
    NoAotCode,
    Lacks(Lack),
    CodeRemoved,
    Unknown,
}

impl WantedDevices {
    pub const NONE: &Self = &Self {
        on: Vec::new(),
        expected: Vec::new(),
    };

    pub fn all(&self) -> Vec<Wanted> {
        self.on
            .iter()
            .chain(self.expected.iter().filter(|it| !self.on.contains(it)))
            .cloned()
            .collect()
    }

    /// Those that the GPU driver has.
    pub fn gpus(&self) -> Vec<&'static Gpu> {
        self.on
            .iter()
            .chain(&self.expected)
            .filter_map(Wanted::gpu)
            .collect()
    }

    pub fn has_pvc(&self) -> bool {
        self.gpus().iter().any(|it| it.is_pvc())
    }

    /// Why a comparison that shows no change says nothing of one of them.
    pub fn not_simulated(&self) -> Option<String> {
        self.on
            .iter()
            .find(|it| it.gpu().is_none())
            .map(runs::not_simulated)
    }

    /// Each is an error.
    pub fn findings(&self, program: &Program) -> Vec<Finding> {
        if !program.builds() || (self.on.is_empty() && self.expected.is_empty()) {
            return Vec::new();
        }
        let groups = program.kernel_groups();
        let is_expected = |wanted: &Wanted| self.expected.iter().any(|it| it.kind == wanted.kind);
        let expected = self.expected.iter().map(|it| (it, true));
        let others = self.on.iter().filter(|it| !is_expected(it));
        expected
            .chain(others.map(|it| (it, false)))
            .flat_map(|(it, needs_aot)| findings_for(it, needs_aot, program, &groups))
            .collect()
    }
}

/// Whether an image has AOT code of `kernel` for the device. Nothing if it may, and does not say.
fn has_aot_code(image: &Image, kernel: &Kernel, device: WantedKind) -> Option<bool> {
    let triple = image.target.triple().filter(|_| image.linked);
    match device {
        WantedKind::Gpu(_) if image.builds.iter().any(|it| it.ip.is_none()) => None,
        WantedKind::Gpu(ip) => {
            let mut builds = image.builds.iter().filter(|it| it.has_code_for(kernel));
            Some(builds.any(|it| it.ip.is_some_and(|it| it.usual() == ip)))
        }
        WantedKind::Cpu => Some(triple == Some(Triple::Cpu) && image.format == Format::CpuBinary),
        WantedKind::Vendor(arch) if triple != Some(arch.triple()) => Some(false),
        WantedKind::Vendor(arch) => {
            let mut names = image.arch.as_ref()?.as_str().split([',', ':']);
            Some(names.any(|it| it == arch.name()))
        }
    }
}

fn shortfall(
    wanted: &Wanted,
    needs_aot: bool,
    group: &KernelGroup,
    launch: Option<&Launch>,
) -> Option<Shortfall> {
    match launch.map(|it| (it.outcome(), it.reason)) {
        Some((Outcome::Ready, _)) => None,
        Some((_, Reason::Lacks(lack))) => Some(Shortfall::Lacks(lack)),
        Some((_, Reason::CodeRemoved)) => Some(Shortfall::CodeRemoved),
        Some((Outcome::Compiles, _)) => needs_aot.then_some(Shortfall::NoAotCode),
        Some((Outcome::Fails, _)) => Some(Shortfall::NoAotCode),
        _ if !needs_aot => Some(Shortfall::Unknown),
        // With no model of the launch, it can still be seen whether there is code.
        _ => {
            let answer = |image: &&Image| has_aot_code(image, group.kernels[0], wanted.kind);
            match Vec::from_iter(group.images.iter().map(answer)) {
                answers if answers.contains(&Some(true)) => None,
                answers if answers.contains(&None) => Some(Shortfall::Unknown),
                _ => Some(Shortfall::NoAotCode),
            }
        }
    }
}

fn findings_for(
    wanted: &Wanted,
    needs_aot: bool,
    program: &Program,
    groups: &[KernelGroup],
) -> Vec<Finding> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for group in groups {
        let launch = wanted.gpu().map(|gpu| Launch::of(program, group, gpu));
        if let Some(shortfall) = shortfall(wanted, needs_aot, group, launch.as_ref()) {
            found
                .entry(shortfall)
                .or_default()
                .push((launch, &group.kernels));
        }
    }
    type KernelList<'a> = &'a Vec<&'a Kernel>;
    let total: usize = groups.iter().map(|it| it.kernels.len()).sum();
    let fails = |launch: &Option<Launch>| launch.is_none_or(|it| it.outcome() == Outcome::Fails);
    let finding = |(shortfall, alike): (Shortfall, Vec<(Option<Launch>, KernelList)>)| {
        let kernels = Vec::from_iter(alike.iter().flat_map(|(_, it)| *it).copied());
        let worst = alike
            .iter()
            .max_by_key(|(launch, kernels)| (fails(launch), kernels.len()))
            .and_then(|it| it.0);
        let which = match (kernels.len() == total, program.is_of_flags()) {
            (true, true) => "its kernels".to_owned(),
            (false, true) => "the kernels of some sources".to_owned(),
            (true, false) if total > 1 => format!("the {total} kernels"),
            _ => kernels_in_words(kernels.iter().copied()),
        };
        let why = worst.map_or_else(|| runs::not_simulated(wanted), |it| runs::why(&it));
        let name = wanted.name();
        let of_code = if needs_aot {
            Rule::KernelMissing
        } else {
            Rule::GpuFails
        };
        let cannot_run =
            |rule| Finding::error(rule, format!("{wanted} cannot run {which}, as {why}"));
        let finding = match shortfall {
            Shortfall::NoAotCode if needs_aot => {
                let fate = worst.map(|it| format!(": it {}", runs::fate(&it)));
                let message =
                    format!("{wanted} gets no AOT code for {which}") + &fate.unwrap_or_default();
                Finding::error(Rule::DeviceMissing, message)
                    .with_fix(fix::to_build(wanted, program))
                    .of(&name)
            }
            Shortfall::NoAotCode => cannot_run(Rule::GpuFails)
                .with_fix(fix::to_build(wanted, program))
                .of(&name),
            Shortfall::Lacks(lack) => cannot_run(of_code)
                .of(format!("{name} lacks {lack}"))
                .with_fix(fix::for_lack(lack)),
            Shortfall::CodeRemoved => cannot_run(of_code)
                .of(format!("{name} removed"))
                .with_fix(fix::FOR_REMOVED_CODE),
            Shortfall::Unknown => {
                let message = format!("what {wanted} does with {which} is not judged, as {why}");
                Finding::error(Rule::NotJudged, message).of(&name)
            }
        };
        let failing = alike
            .iter()
            .filter(|(it, _)| shortfall == Shortfall::NoAotCode && fails(it))
            .flat_map(|(_, it)| *it);
        let finding = finding
            .on(Device::from(name))
            .with(Detail::Failing(failing.copied().cloned().collect()))
            .at_hop(Hop::Runtime, Vec::new());
        finding.only_for(if kernels.len() < total && !program.is_of_flags() {
            &kernels
        } else {
            &[]
        })
    };
    found.into_iter().map(finding).collect()
}
