//! `wrong-device` and `rejected`: does ocloc build what was asked for?

use fwdcheck_core::Triple;

use super::assign::Pairing;
use super::stop::{Stop, Subject};
use super::way::{Draft, Source};
use super::{Case, Context};
use crate::call::BackendCall;
use crate::tally::Kind;
use crate::{Device, Finding, Hop, Report, Row, Rule, gpu};

impl<'c> Case<'c> {
    /// A draft about the choice of the device, from the flag that makes it.
    pub(super) fn about_device(&self, rule: Rule, message: String) -> Draft<'c> {
        match self.request.deciding_device() {
            Some((mention, _)) => {
                let source = Source::Given(mention.given);
                Draft::error(rule, source, Subject::Device, message).about(mention.option)
            }
            None => Draft::error(rule, Source::TargetName, Subject::Device, message),
        }
    }

    fn asked_in_words(&self) -> String {
        match self.request.device() {
            Some(value) => Device::list_in_words(&gpu::devices(value, self.ocloc())),
            None => self.device().in_words(),
        }
    }

    pub(super) fn never_built(&self) -> Option<Finding> {
        let triple = self.request.triple();
        // No job in a trace stands for the other triples' backends, and without a device ocloc
        // would build nothing anyway.
        if !triple.is_spir() || (triple == Triple::Gpu && self.request.device().is_none()) {
            return None;
        }
        let asked = self.asked_in_words();
        let message = match self.link.flags.files.compile_only {
            true => format!(
                "the object holds no code for {asked}, though -fno-sycl-rdc should finish it"
            ),
            false => format!("nothing is built for {asked}: no backend is called"),
        };
        let draft = self.about_device(Rule::WrongDevice, message);
        Some(self.finding(draft, |stop| stop.hop == Hop::Image && stop.arch.is_none()))
    }

    pub(super) fn wrong_device(&self, call: &BackendCall, pairing: Pairing) -> Option<Finding> {
        let ocloc = self.ocloc();
        let is_asked = |device: Option<&str>| match (self.request.device(), device) {
            (Some(asked), Some(device)) => gpu::are_same(asked, device, ocloc),
            (None, None) => true,
            _ => false,
        };
        let built = call.device();
        let deciding = self.request.deciding_device().map(|(it, _)| it);
        let mut mentions = self.request.device_mentions();
        let may_count = mentions.any(|(it, value)| !it.required && Some(value) == built);
        let is_open = deciding.is_some_and(|it| !it.required);
        if is_asked(built) || may_count || (is_open && built.is_none()) {
            return None;
        }
        let asked = self.asked_in_words();
        let message = match built.map(|built| Device::list_in_words(&gpu::devices(built, ocloc))) {
            None => format!("nothing is built for {asked}: the ocloc call names no device"),
            Some(built) if pairing == Pairing::Extra => {
                format!("an extra ocloc call for {asked} builds {built}, which no target asks for")
            }
            Some(built) if self.request.device().is_none() => {
                format!("{asked} was given no device, but its ocloc call builds {built}")
            }
            Some(built) => format!("the ocloc call for {asked} builds {built} instead"),
        };
        let decided_at = deciding.map(|it| it.given.place.step);
        let is_bad = |stop: &Stop| {
            let own = stop.device().map(|(_, device)| device);
            match (stop.hop, stop.arch.as_deref()) {
                (Hop::Image, None) => true,
                (Hop::Image, Some(arch)) => {
                    let device = own.or((arch != "generic").then_some(arch));
                    decided_at.is_none_or(|step| step == stop.step) && !is_asked(device)
                }
                _ => !is_asked(own) && (own.is_some() || decided_at == Some(stop.step)),
            }
        };
        let draft = self.about_device(Rule::WrongDevice, message);
        // The flag to blame is the one that names the device built.
        let mut entries = self.link.glossary.entries.iter();
        let draft = match entries.find(|(option, _)| built.is_some() && option.device() == built) {
            Some((option, given)) => Draft {
                source: Source::Given(given),
                ..draft.about(option)
            },
            None => draft,
        };
        Some(self.finding(draft, is_bad))
    }

    /// A second call for a target, with the right devices.
    pub(super) fn built_again(&self) -> Option<Finding> {
        if self.link.builds_per_source() || !self.request.triple().is_spir() {
            return None;
        }
        let asked = self.asked_in_words();
        let targets = self.link.flags.targets.iter();
        let mut same = targets.filter(|it| it.target == self.request.listed.target);
        let is_mild = same.nth(1).is_some();
        let draft = if is_mild {
            let message = format!("the target for {asked} is listed twice, and so is built twice");
            self.about_device(Rule::Duplicated, message)
        } else {
            let message =
                format!("the one target for {asked} gets two backend calls, and so is built twice");
            self.about_device(Rule::WrongDevice, message)
        };
        Some(self.finding_at(draft, Hop::Backend).warning_if(is_mild))
    }

    pub(super) fn rejected(&self) -> Option<Finding> {
        let Some(Err(refusal)) = &self.outcome else {
            return None;
        };
        for with_optional in [false, true] {
            gpu::compile(self.ocloc(), &self.request.as_written(with_optional)).ok()?;
        }
        let message = format!(
            "the build fails: ocloc refuses the call for {}, though it accepts the options as written",
            self.asked_in_words()
        );
        // The refusal quotes the argument that ocloc stopped at.
        let (args, refusal) = (&self.call?.backend, refusal.to_string());
        let is_quoted = |arg: &&str| {
            let mut words = refusal.split(' ');
            words.any(|word| word.strip_suffix('.').unwrap_or(word) == *arg)
        };
        let mut pieces = self.tally.pieces.iter();
        let culprit = pieces.find(|piece| args[piece.range.clone()].iter().any(is_quoted));
        let draft = match culprit.map(|piece| (piece.kind, &args[piece.range.clone()])) {
            Some((Kind::User { id, .. }, _)) => {
                let (option, given) = self.link.glossary.entries[id];
                let source = Source::Given(given);
                Draft::error(Rule::Rejected, source, Subject::User(id), message).about(option)
            }
            Some((Kind::Implied { .. } | Kind::Unknown, [.., word])) => {
                let subject = Subject::Implied { word, flag: word };
                let source = self.source_of_implied(word);
                Draft::error(Rule::Rejected, source, subject, message).about(word)
            }
            _ => self.about_device(Rule::Rejected, message),
        };
        Some(self.finding_at(draft, Hop::Ocloc))
    }
}

/// A backend call of a triple that nothing asks for.
pub fn unrequested(call: &BackendCall, context: Context, report: &mut Report) {
    let ocloc = context.criteria.ocloc;
    let device = call.receiver(ocloc);
    let built = call
        .device()
        .map_or(vec![device.clone()], |it| gpu::devices(it, ocloc));
    let message = format!(
        "{} is built, though no target asks for it",
        device.in_words()
    );
    let finding = Finding::error(Rule::WrongDevice, message).on(device);
    report
        .findings
        .push(finding.at_hop(Hop::Backend, Vec::new()));
    report.table.extend(context.criteria.explain.then(|| Row {
        step: call.step(),
        target: None,
        asked: Vec::new(),
        built,
        wrong_device: true,
        options: Vec::new(),
        refusal: None,
    }));
}
