//! The first line of each report, which says whether the user has a problem.

use std::fmt;
use std::io::{self, Write};

use fwdcheck_diagnose::audit::{Diagnosed, Diagnosis};
use fwdcheck_diagnose::inspect::Inspection;
use fwdcheck_rules::{Finding, Rule, Verdict};
use fwdcheck_runtime::Outcome;

use crate::terminal::{DIM, ERROR, GOOD, WARNING};
use crate::text::{counted, one_line, printable};

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Problem,
    NotJudged,
    Sound,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub standing: Standing,
    /// Without a full stop.
    pub sentence: String,
}

impl Standing {
    pub fn because(self, sentence: impl Into<String>) -> Answer {
        Answer {
            standing: self,
            sentence: sentence.into(),
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = match self.standing {
            Standing::Problem => "Problem",
            Standing::NotJudged => "Not judged",
            Standing::Sound => "No problem",
        };
        write!(f, "{start}: {}", self.sentence)
    }
}

/// "`app`", or "3 of 5 targets".
fn some_of(ids: &[&str], total: usize, noun: &str) -> String {
    match ids {
        [only] => format!("`{only}`"),
        _ if ids.len() == total => counted(total, noun),
        _ => format!("{} of {}", ids.len(), counted(total, noun)),
    }
}

impl Answer {
    /// One line, and under it what was judged, and with what.
    pub fn write(&self, out: &mut impl Write, subject: &str) -> io::Result<()> {
        let style = match self.standing {
            Standing::Problem => ERROR,
            Standing::NotJudged => WARNING,
            Standing::Sound => GOOD,
        };
        writeln!(out, "{style}{}{style:#}", one_line(&self.to_string()))?;
        match subject {
            "" => Ok(()),
            _ => writeln!(out, "{DIM}# {}{DIM:#}", printable(subject)),
        }
    }

    pub fn of_audit(diagnosis: &Diagnosis) -> Self {
        use Standing::{NotJudged, Problem, Sound};
        /// What is said of the targets that it is true of, with a verb for one and for several. `…` is the change.
        type Row = (
            Standing,
            fn(&Diagnosed) -> bool,
            [&'static str; 2],
            &'static str,
        );
        fn has_error(it: &Diagnosed) -> bool {
            it.today.errors().any(|it| it.rule != Rule::NotJudged)
        }
        fn is_worse(it: &Diagnosed) -> bool {
            it.target.verdict != Verdict::Unresolved
                && it.changes_to_act_on().count() + it.broken_rules().count() > 0
        }
        #[rustfmt::skip]
        const WORST_FIRST: [Row; 7] = [
            (Problem, |it| it.today.fails(), ["does", "do"], "not build today"),
            (Problem, has_error, ["has", "have"], "an error today"),
            (Problem, |it| it.target.verdict == Verdict::Fails, ["builds", "build"], "today, but not with …"),
            (Problem, is_worse, ["gets", "get"], "other code or options with …"),
            (NotJudged, |_| true, ["depends", "depend"], "on something that the input does not show"),
            (Sound, |it| it.accepted, ["has", "have"], "only faults that the baseline accepts"),
            (Sound, |_| true, ["is", "are"], "sound today, and with …"),
        ];
        let all = &diagnosis.targets;
        for (standing, is_true, verbs, rest) in WORST_FIRST {
            let meant = all
                .iter()
                .filter(|it| it.holds() == (standing == Sound) && is_true(it));
            let ids = Vec::from_iter(meant.map(|it| &*it.target.id));
            let subject = match &all[..] {
                _ if ids.is_empty() => continue,
                [only] if !only.target.has_file() => "the program".to_owned(),
                _ => some_of(&ids, all.len(), "target"),
            };
            let verb = verbs[usize::from(ids.len() > 1)];
            let rest = rest.replace('…', &diagnosis.change);
            return standing.because(format!("{subject} {verb} {rest}"));
        }
        NotJudged.because("the input has no target")
    }

    pub fn of_inspection(inspection: &Inspection) -> Self {
        let total = inspection.files.len() + inspection.unreadable.len();
        let is_unjudged = |it: &Finding| matches!(it.rule, Rule::NoDeviceCode | Rule::NotJudged);
        let with_errors = |is_judged: bool| {
            let counts = |it: &Finding| it.is_error() && is_judged != is_unjudged(it);
            let files = inspection.files.iter();
            let files = files.filter(|it| it.open_findings().any(counts));
            Vec::from_iter(files.map(|it| &*it.id))
        };
        let some = |ids: Vec<&str>| (!ids.is_empty()).then(|| some_of(&ids, total, "file"));
        if let Some(files) = some(with_errors(true)) {
            return Standing::Problem.because(format!("there is an error in {files}"));
        } else if let Some(files) = some(inspection.unreadable.iter().map(|it| &*it.id).collect()) {
            return Standing::NotJudged.because(format!("{files} cannot be read"));
        } else if let Some(files) = some(with_errors(false)) {
            return Standing::NotJudged
                .because(format!("it is not known what a GPU does with {files}"));
        }
        let mut worst = std::collections::BTreeMap::new();
        for run in inspection.all_runs() {
            let known = worst.entry(run.gpu).or_insert(run.outcome);
            *known = run.outcome.max(*known);
        }
        let parts = [
            (Outcome::Ready, ["starts at once", "start at once"]),
            (Outcome::Compiles, ["compiles first", "compile first"]),
            (Outcome::Fails, ["cannot run every kernel"; 2]),
            (Outcome::NotJudged, ["is not judged", "are not judged"]),
        ];
        let parts = parts.into_iter().filter_map(|(outcome, what)| {
            let count = worst.values().filter(|it| **it == outcome).count();
            (count > 0).then(|| format!("{count} {}", what[usize::from(count > 1)]))
        });
        let gpus = counted(worst.len(), "GPU");
        let parts = Vec::from_iter(parts).join(", ");
        let has_accepted = inspection.findings().any(|it| it.accepted);
        let new = if has_accepted { "new " } else { "" };
        Standing::Sound.because(format!("no {new}error; of {gpus}, {parts}"))
    }

    /// Of things that were each compared before and after `change`. One with no verdict is not judged.
    pub fn of_verdicts(verdicts: &[Option<Verdict>], noun: &str, change: &str) -> Self {
        use Standing::{NotJudged, Problem, Sound};
        let worst = verdicts.iter().flatten().min().copied();
        let is_unknown = verdicts.iter().any(|it| *it != Some(Verdict::Same));
        let (standing, start) = match worst {
            Some(Verdict::Fails) => (Problem, "the build fails with"),
            Some(Verdict::Changed) => (Problem, "a device gets other code or options with"),
            Some(Verdict::BothFail) => (Problem, "the build fails with and without"),
            Some(Verdict::OldFails) => (Problem, "the build works only with"),
            Some(Verdict::Same) if !is_unknown => (Sound, "each device gets the same with"),
            _ => (NotJudged, "it is not known what devices get with"),
        };
        let meant = worst.filter(|it| *it != Verdict::Same || !is_unknown);
        let count = verdicts.iter().filter(|it| **it == meant).count();
        standing
            .because(format!("{start} {change}"))
            .among(count, verdicts.len(), noun)
    }

    /// The worst of several, and how many are that bad.
    pub fn of_all(answers: &[Self], noun: &str) -> Self {
        let Some(worst) = answers.iter().min_by_key(|it| it.standing) else {
            return Standing::NotJudged.because(format!("there is no {noun}"));
        };
        let standing = worst.standing;
        let count = answers.iter().filter(|it| it.standing == standing).count();
        let sentence = match (answers, standing) {
            ([only], _) => return only.clone(),
            (_, Standing::Problem) => "there is an error",
            (_, Standing::NotJudged) => "not all is seen",
            (_, sound) => return sound.because(format!("no error in {}", counted(count, noun))),
        };
        standing.because(sentence).among(count, answers.len(), noun)
    }

    fn among(mut self, count: usize, total: usize, noun: &str) -> Self {
        if total > 1 {
            self.sentence += &format!(", in {count} of {}", counted(total, noun));
        }
        self
    }
}
