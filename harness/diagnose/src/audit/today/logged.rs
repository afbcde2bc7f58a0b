//! What a log shows of a target. It outranks what the flags let one expect.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use fwdcheck_core::Step;
use fwdcheck_core::program::Program;
use fwdcheck_rules::{Finding, Rule};
use fwdcheck_toolchain::Evaluator;
use fwdcheck_toolchain::advice::{Circumstances, Effect, Symptom, of_ocloc_call, of_ocloc_echo};

use super::Today;
use crate::audit::build::{Kind, Remark, RemarkKind};
use crate::audit::join::{Joined, Shape};
use crate::audit::owners::Owners;
use crate::audit::paths;
use crate::audit::result::may_hide_arguments;
use crate::audit::surroundings::{NamedDevice, Surroundings};

/// A build that fails prints its messages again for each module.
const MAX_SYMPTOMS: usize = 8;

pub struct Logged<'a> {
    pub target: &'a Joined,
    pub remarks: &'a [&'a Remark],
    pub owners: &'a Owners<'a>,
    pub evaluator: Evaluator<'a>,
    pub steps: &'a [Step],
    pub programs: &'a [Program],
}

type Seen<'a> = (&'a Remark, &'a Symptom, &'a Surroundings);

impl<'a> Logged<'a> {
    /// Says whether the log shows a step of the build failing.
    pub fn add_to(&self, today: &mut Today) -> bool {
        self.add_mistakes(today);
        let (flags_fail, mut fails, file) = (today.fails(), false, OnceCell::new());
        let of_flags = today.findings.len();
        for (remark, symptom, surroundings) in self.telling_symptoms() {
            let is_run = self.is_at_run_time(symptom, surroundings);
            fails |= !is_run && symptom.effect() != Effect::Warns;
            let mut failures = self.programs.iter().flat_map(|it| &it.failures);
            let is_foreseen = flags_fail
                && !is_run
                && (symptom.vagueness() == 3
                    || failures.any(|it| symptom.line().contains(it.trim())));
            let explains = |it: &&mut Finding| {
                (it.is_error() || symptom.effect() == Effect::Warns || it.rule == Rule::LostQuotes)
                    && (is_foreseen || symptom.is_explained_by(it.rule))
            };
            if let Some(cause) = today.findings[..of_flags].iter_mut().find(explains) {
                cause.quote.get_or_insert_with(|| symptom.quote());
                continue;
            }
            let step = self.step(remark, surroundings);
            let is_target = |it: &&str| paths::file_name(it) == paths::file_name(&self.target.id);
            let program = surroundings.program.as_deref().filter(is_target);
            let file = is_run.then(|| file.get_or_init(|| self.file(remark, surroundings)));
            let known = Circumstances {
                output: program.or(self.target.link.map(|_| &*self.target.id)),
                step: step.as_deref(),
                file: file.and_then(Option::as_ref),
                is_at_run_time: is_run,
                ..self.circumstances(surroundings)
            };
            today
                .findings
                .push(symptom.finding(&known).placed(&remark.place));
        }
        let quoted = today.errors().filter(|it| it.quote.is_some());
        let shown = Vec::from_iter(quoted.map(|it| it.rule));
        today
            .findings
            .retain(|it| it.is_error() || !(shown.contains(&it.rule) && it.quote.is_some()));
        if today.errors().any(|it| it.rule != Rule::ToolFails) {
            today.findings.retain(|it| {
                it.quote.is_some() || !matches!(it.rule, Rule::ToolFails | Rule::NotJudged)
            });
        }
        today.findings.sort_by_key(Finding::rank);
        if fails {
            today.fail();
        }
        fails
    }

    /// Where the flags and the log tell of one thing, the flags tell it better.
    fn add_mistakes(&self, today: &mut Today) {
        use Rule::{FusedFlag, NoDevice, OclocRefuses, UnknownDevice};
        let is_of_device = |it| matches!(it, FusedFlag | UnknownDevice | NoDevice | OclocRefuses);
        for remark in self.remarks {
            let mistake = match &remark.kind {
                RemarkKind::Mistake(it) => Some(Finding::clone(it)),
                RemarkKind::OclocCall(args) => of_ocloc_call(args, self.evaluator.ocloc),
                RemarkKind::OclocEcho(args) => of_ocloc_echo(args, self.evaluator.ocloc),
                _ => None,
            };
            let Some(mistake) = mistake else { continue };
            if mistake.is_error() {
                today.fail();
            }
            if !today.findings.iter().any(|it| {
                it.rule == mistake.rule || (is_of_device(it.rule) && is_of_device(mistake.rule))
            }) {
                today.findings.push(mistake.placed(&remark.place));
            }
        }
    }

    /// Of each step and each run, those that say most; and each once.
    fn telling_symptoms(&self) -> Vec<Seen<'a>> {
        let all = self.remarks.iter().filter_map(|remark| match &remark.kind {
            RemarkKind::Symptom(it) => Some((*remark, &it.0, &it.1)),
            _ => None,
        });
        let event = |(remark, symptom, surroundings): Seen| {
            (remark.latest, self.is_at_run_time(symptom, surroundings))
        };
        let (mut clearest, mut has_reason) = (HashMap::new(), [false; 2]);
        for seen in all.clone().filter(|it| it.1.effect() != Effect::Warns) {
            let (event @ (_, is_run), vagueness) = (event(seen), seen.1.vagueness());
            let least = clearest.entry(event).or_insert(vagueness);
            *least = vagueness.min(*least);
            has_reason[usize::from(is_run)] |= vagueness < 3;
        }
        let mut kept = Vec::<Seen>::new();
        for seen @ (_, symptom, _) in all {
            let is_clearest =
                symptom.effect() == Effect::Warns || clearest[&event(seen)] == symptom.vagueness();
            let only_reports = symptom.vagueness() == 3 && has_reason[usize::from(event(seen).1)];
            let is_repeat = kept.iter().any(|it| {
                it.1 == symptom && (symptom.vagueness() != 2 || event(*it) == event(seen))
            });
            if is_clearest && !only_reports && !is_repeat && kept.len() < MAX_SYMPTOMS {
                kept.push(seen);
            }
        }
        kept
    }

    fn is_at_run_time(&self, symptom: &Symptom, surroundings: &Surroundings) -> bool {
        match symptom.effect() {
            Effect::StopsProgram => true,
            Effect::StopsBackend => surroundings.is_at_run_time,
            Effect::StopsBuild | Effect::Warns => false,
        }
    }

    fn step(&self, remark: &Remark, surroundings: &Surroundings) -> Option<String> {
        if surroundings.is_at_run_time {
            return Some("the program".to_owned());
        }
        if !surroundings.making.is_empty() {
            let output = paths::file_name(&surroundings.making);
            return Some(format!("the step that makes `{output}`"));
        }
        let command = self.owners.build.command(remark.latest?);
        let step = match command.kind {
            Kind::Compile { .. } => "the compile of",
            Kind::Link(_) => "the link of",
            Kind::Archive(_) => "the step that makes",
        };
        let output = self.owners.file_name(command.output()?);
        Some(format!("{step} `{output}`"))
    }

    /// The link's output, or else the program that the log runs. It is only read.
    fn file(&self, remark: &Remark, surroundings: &Surroundings) -> Option<Program> {
        let (build, index) = (self.owners.build, &self.owners.files.index);
        let path = match self.target.link.and_then(|it| build.command(it).link()) {
            Some(link) => link.root.locate(index.name(link.output.file)),
            None => Path::new(&*remark.place.file).with_file_name(surroundings.program.as_ref()?),
        };
        path.is_file().then(|| fwdcheck_binary::read(&path).ok())?
    }

    fn circumstances(&self, surroundings: &Surroundings) -> Circumstances<'a> {
        let (target, build) = (self.target, self.owners.build);
        let links_device_code =
            !target.is_host_linked && target.units.iter().any(|it| it.shape != Shape::LinkAssumed);
        let has_sycl = |link| {
            if links_device_code || build.offloads(link) {
                return Some(true);
            }
            let is_whole = !may_hide_arguments(&build.command(link).unresolved);
            (is_whole && (target.is_host_linked || !target.has_device_library)).then_some(false)
        };
        let echo = self.remarks.iter().find_map(|it| match &it.kind {
            RemarkKind::OclocEcho(args) => args.iter().skip_while(|it| *it != "-device").nth(1),
            _ => None,
        });
        Circumstances {
            steps: self.steps,
            programs: self.programs,
            link_has_sycl: target.link.and_then(has_sycl),
            takes_device_library: (target.has_device_library
                || (target.link.is_some() && target.unresolved.is_empty()))
            .then_some(target.has_device_library),
            gpu: match (surroundings.device, &self.evaluator.wanted.gpus()[..]) {
                (NamedDevice::Gpu(gpu), _) | (NamedDevice::None | NamedDevice::Several, &[gpu]) => {
                    Some(gpu)
                }
                _ => None,
            },
            is_on_cpu: surroundings.device == NamedDevice::Cpu,
            ocloc_device: echo.map(String::as_str),
            ..Circumstances::default()
        }
    }
}
