//! The first line of each report, which says whether the user has a problem.

use std::fmt;
use std::io::{self, Write};

use fwdcheck_diagnose::audit::{Diagnosed, Diagnosis};
use fwdcheck_diagnose::inspect::{Inspected, Inspection};
use fwdcheck_rules::{Rule, Verdict};
use fwdcheck_runtime::Outcome;

use crate::terminal::{DIM, ERROR, GOOD, WARNING};
use crate::text::{counted, printable};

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
        writeln!(
            out,
            "{style}{}{style:#}",
            printable(&self.to_string()).replace('\n', "\\n")
        )?;
        match subject {
            "" => Ok(()),
            _ => writeln!(out, "{DIM}# {}{DIM:#}", printable(subject)),
        }
    }

    pub fn of_audit(diagnosis: &Diagnosis) -> Self {
        let (all, change) = (&diagnosis.targets, &diagnosis.change);
        // The sentence for one target, and for several.
        let said = |standing: Standing,
                    is: &dyn Fn(&Diagnosed) -> bool,
                    [one, several]: [&str; 2],
                    rest: &str| {
            let ids = Vec::from_iter(all.iter().filter(|it| is(it)).map(|it| &*it.target.id));
            let verb = if ids.len() == 1 { one } else { several };
            (!ids.is_empty()).then(|| {
                standing.because(format!(
                    "{} {verb}{rest}",
                    match &all[..] {
                        [only] if !only.target.has_file() => "the program".to_owned(),
                        _ => some_of(&ids, all.len(), "target"),
                    }
                ))
            })
        };
        let problem = |is: &dyn Fn(&Diagnosed) -> bool, verbs, rest: &str| {
            said(Standing::Problem, &|it| !it.holds() && is(it), verbs, rest)
        };
        let with = format!(" with {change}");
        let is_worse = |it: &Diagnosed| {
            it.target
                .judgement
                .changes
                .iter()
                .any(|change| it.needs_action(change))
                || it.broken_rules().next().is_some()
        };
        problem(
            &|it| it.today.builds == Some(false),
            ["does not build", "do not build"],
            " today",
        )
        .or_else(|| {
            problem(
                &|it| {
                    it.today
                        .findings
                        .iter()
                        .any(|it| it.is_error() && it.rule != Rule::NotJudged)
                },
                ["has an error", "have an error"],
                " today",
            )
        })
        .or_else(|| {
            problem(
                &|it| it.target.verdict == Verdict::Fails,
                ["builds today, but not", "build today, but not"],
                &with,
            )
        })
        .or_else(|| {
            problem(
                &|it| it.target.verdict != Verdict::Unresolved && is_worse(it),
                ["gets other code or options", "get other code or options"],
                &with,
            )
        })
        .or_else(|| {
            said(
                Standing::NotJudged,
                &|it| !it.holds(),
                ["depends", "depend"],
                " on something that the input does not show",
            )
        })
        .or_else(|| {
            said(
                Standing::Sound,
                &|it| it.accepted,
                ["has", "have"],
                " only faults that the baseline accepts",
            )
        })
        .or_else(|| {
            said(
                Standing::Sound,
                &|_| true,
                ["is", "are"],
                &format!(" sound today, and{with}"),
            )
        })
        .unwrap_or_else(|| Standing::NotJudged.because("the input has no target"))
    }

    pub fn of_inspection(inspection: &Inspection) -> Self {
        let total = inspection.files.len() + inspection.unreadable.len();
        let errors = |file: &'_ Inspected, is_judged: bool| {
            file.findings.iter().any(|it| {
                it.is_error()
                    && !it.accepted
                    && is_judged != matches!(it.rule, Rule::NoDeviceCode | Rule::NotJudged)
            })
        };
        let with_errors = |is_judged| {
            Vec::from_iter(
                inspection
                    .files
                    .iter()
                    .filter(|it| errors(it, is_judged))
                    .map(|it| &*it.id),
            )
        };
        let unreadable = Vec::from_iter(inspection.unreadable.iter().map(|it| &*it.id));
        let [faulty, unjudged] = [true, false].map(with_errors);
        if !faulty.is_empty() {
            return Standing::Problem.because(format!(
                "there is an error in {}",
                some_of(&faulty, total, "file")
            ));
        }
        if !unreadable.is_empty() {
            return Standing::NotJudged.because(format!(
                "{} cannot be read",
                some_of(&unreadable, total, "file")
            ));
        }
        if !unjudged.is_empty() {
            return Standing::NotJudged.because(format!(
                "it is not known what a GPU does with {}",
                some_of(&unjudged, total, "file")
            ));
        }
        let mut worst = std::collections::BTreeMap::new();
        for run in inspection
            .files
            .iter()
            .filter(|it| it.has_kernels())
            .flat_map(|it| inspection.runs(it))
        {
            let known = worst.entry(run.gpu).or_insert(run.outcome);
            *known = run.outcome.max(*known);
        }
        let parts = [
            (Outcome::Ready, "start at once"),
            (Outcome::Compiles, "compile first"),
            (Outcome::Fails, "cannot run every kernel"),
            (Outcome::NotJudged, "are not judged"),
        ];
        let parts = parts
            .into_iter()
            .map(|(outcome, what)| (worst.values().filter(|it| **it == outcome).count(), what))
            .filter(|(count, _)| *count > 0);
        let singular = |what: &str| {
            what.replace("start ", "starts ")
                .replace("compile ", "compiles ")
                .replace("are ", "is ")
        };
        let parts = Vec::from_iter(parts.map(|(count, what)| {
            format!(
                "{count} {}",
                if count == 1 {
                    singular(what)
                } else {
                    what.to_owned()
                }
            )
        }));
        let is_accepted = inspection
            .files
            .iter()
            .flat_map(|it| &it.findings)
            .any(|it| it.accepted);
        Standing::Sound.because(format!(
            "no {}error; of {}, {}",
            if is_accepted { "new " } else { "" },
            counted(worst.len(), "GPU"),
            parts.join(", ")
        ))
    }

    /// Of things that were each compared before and after `change`. One with no verdict is not judged.
    pub fn of_verdicts(verdicts: &[Option<Verdict>], noun: &str, change: &str) -> Self {
        let worst = verdicts
            .iter()
            .flatten()
            .min()
            .filter(|it| **it != Verdict::Same);
        let (standing, sentence, verdict) = match worst {
            Some(Verdict::Fails) => (
                Standing::Problem,
                format!("the build fails with {change}"),
                worst,
            ),
            Some(Verdict::Changed) => (
                Standing::Problem,
                format!("a device gets other code or options with {change}"),
                worst,
            ),
            Some(Verdict::BothFail) => (
                Standing::Problem,
                format!("the build fails with and without {change}"),
                worst,
            ),
            Some(Verdict::OldFails) => (
                Standing::Problem,
                format!("the build works only with {change}"),
                worst,
            ),
            _ if verdicts.is_empty() || verdicts.iter().any(|it| *it != Some(Verdict::Same)) => (
                Standing::NotJudged,
                format!("it is not known what devices get with {change}"),
                worst,
            ),
            _ => (
                Standing::Sound,
                format!("each device gets the same with {change}"),
                Some(&Verdict::Same),
            ),
        };
        standing.because(sentence).among(
            verdicts.iter().filter(|it| it.as_ref() == verdict).count(),
            verdicts.len(),
            noun,
        )
    }

    /// The worst of several, and how many are that bad.
    pub fn of_all(answers: &[Self], noun: &str) -> Self {
        let Some(worst) = answers.iter().min_by_key(|it| it.standing) else {
            return Standing::NotJudged.because(format!("there is no {noun}"));
        };
        let count = answers
            .iter()
            .filter(|it| it.standing == worst.standing)
            .count();
        match (answers, worst.standing) {
            ([only], _) => only.clone(),
            (_, Standing::Problem) => {
                Standing::Problem
                    .because("there is an error")
                    .among(count, answers.len(), noun)
            }
            (_, Standing::NotJudged) => {
                Standing::NotJudged
                    .because("not all is seen")
                    .among(count, answers.len(), noun)
            }
            (_, Standing::Sound) => {
                Standing::Sound.because(format!("no error in {}", counted(count, noun)))
            }
        }
    }

    fn among(mut self, count: usize, total: usize, noun: &str) -> Self {
        if total > 1 {
            self.sentence += &format!(", in {count} of {}", counted(total, noun));
        }
        self
    }
}
