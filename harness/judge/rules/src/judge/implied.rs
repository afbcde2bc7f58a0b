//! The rules for the options that `-g`, `-O0` and their like imply.

use fwdcheck_core::words;

use super::stop::{Stop, Subject};
use super::way::{Draft, Source};
use super::{Case, Findings};
use crate::call::BackendCall;
use crate::intent::implied::{Switched, words_of};
use crate::tally::Kind;
use crate::{Finding, Hop, Rule, gpu};

impl<'c> Case<'c> {
    pub(super) fn judge_implied(&self, call: &BackendCall, found: &mut Findings) {
        let triple = self.request.triple();
        let holds = |args: &[&str], word: &str| {
            let words = args.iter().flat_map(|arg| words_of(arg));
            words.filter(|it| *it == word).count()
        };

        for (index, switch) in self.request.switches.iter().enumerate() {
            let words = switch.words(triple);
            let earlier = &self.request.switches[..index];
            let Some(&word) = words.last() else { continue };
            if earlier.iter().any(|it| it.words(triple) == words) {
                continue;
            }
            let implied = self.arguments(|kind| matches!(kind, Kind::Implied { .. }));
            let copies = implied.map(|args| holds(args, word));
            if holds(&call.backend, word) == 0 {
                found.push(self.implied_lost(switch, holds(&call.backend, words[0]) > 0));
            } else if copies.sum::<usize>() > 1 {
                let consequence = format!("reaches {} twice", self.device().in_words());
                let draft = self.about_switch(Rule::Duplicated, switch, &consequence);
                found.push(self.finding_at(draft, Hop::Backend).warning_if(true));
            } else if self.is_replaced(word) {
                let consequence = "has no effect: this ocloc keeps only the last `-options`";
                let draft = self.about_switch(Rule::Ineffective, switch, consequence);
                let finding = self.finding_at(draft, Hop::Ocloc).warning_if(true);
                found.push(finding.with_fix("update ocloc, or give all in one `-options`"));
            }
        }
        let split = self.arguments(|kind| kind == Kind::Implied { split: true });
        found.extend(split.map(|parts| self.implied_split(parts)));
    }

    /// Build options that nothing accounts for. A compiler may imply more than the rules know of.
    pub(super) fn judge_unasked(&self, found: &mut Findings) {
        // An unknown phrase may be the user's options, run together.
        if self.tally.has_unknown_phrase && !found.is_empty() {
            return;
        }
        let mut unknown = self.arguments(|kind| kind == Kind::Unknown);
        let is_unasked = |args: &&[&str]| match **args {
            ["-options" | "-internal_options", _] => true,
            // It selects an AMD or NVIDIA GPU.
            [word] => word.starts_with("--offload-arch=") && self.request.triple().is_spir(),
            _ => false,
        };
        if let Some(args @ &[.., word]) = unknown.find(is_unasked) {
            let (option, device) = (words::join_shell(args), self.device().in_words());
            let message = format!("`{option}` reaches {device}, though no flag asks for it");
            let subject = Subject::Implied { word, flag: word };
            let draft =
                Draft::error(Rule::Leaked, Source::TargetName, subject, message).about(option);
            let has_it = |stop: &Stop| stop.find(subject).is_some();
            found.push(self.finding(draft, has_it).warning_if(true));
        }
    }

    /// Whether ocloc reads `word`, and then puts a later `-options` in its place.
    fn is_replaced(&self, word: &str) -> bool {
        let lacks_it = |build: &gpu::Build| build.options.split(' ').all(|it| it != word);
        !gpu::joins_options(self.ocloc())
            && matches!(&self.outcome, Some(Ok(builds)) if builds.iter().any(lacks_it))
    }

    fn about_switch(&self, rule: Rule, switch: &Switched<'c>, consequence: &str) -> Draft<'c> {
        let words = switch.words(self.request.triple());
        let (option, flag) = (words.join(" "), switch.flag);
        let message = match option == flag {
            true => format!("`{flag}` {consequence}"),
            false => format!("`{option}`, which `{flag}` implies, {consequence}"),
        };
        let word = words[words.len() - 1];
        let subject = Subject::Implied { word, flag };
        Draft::error(rule, Source::Flag(flag, switch.place), subject, message).about(option)
    }

    fn implied_lost(&self, switch: &Switched<'c>, is_cut: bool) -> Finding {
        let device = self.device().in_words();
        let consequence = match is_cut {
            true => format!("is cut short on its way to {device}"),
            false => format!("never reaches {device}"),
        };
        let draft = self.about_switch(Rule::Lost, switch, &consequence);
        let subject = draft.subject;
        let is_carrier = |stop: &Stop| stop.step == switch.place.step;
        self.dropped(draft, is_carrier, |stop| stop.find(subject).is_some())
    }

    /// `parts` are the arguments into which one `-options` or `--bo=` has fallen.
    fn implied_split(&self, parts: &[&str]) -> Finding {
        let (name, value) = parts.split_at(usize::from(parts[0] == "-options"));
        let whole = value.join(" ");
        let option = words::join_shell(&[name, &[&whole]].concat());
        let message = format!(
            "the implied `{option}` falls apart on its way to {}: each later word becomes an argument of its own",
            self.device().in_words()
        );
        let word = value[0];
        let subject = Subject::Implied { word, flag: word };
        let source = self.source_of_implied(parts[parts.len() - 1]);
        let is_split = |stop: &Stop| {
            (stop.tally.pieces.iter()).any(|piece| piece.kind == Kind::Implied { split: true })
        };
        let draft = Draft::error(Rule::Split, source, subject, message);
        self.finding(draft.about(option), is_split)
    }

    /// The flag that implies `word`, or an option that starts with it.
    pub(super) fn source_of_implied(&self, word: &str) -> Source<'c> {
        let implies = |switch: &&Switched| {
            let words = switch.words(self.request.triple());
            words.iter().any(|implied| implied.starts_with(word))
        };
        let switch = self.request.switches.iter().find(implies);
        switch.map_or(Source::TargetName, |it| Source::Flag(it.flag, it.place))
    }
}
