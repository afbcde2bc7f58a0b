//! The one fix for a whole build.

use std::sync::LazyLock;

use fwdcheck_diagnose::audit::{Basis, Diagnosed, Diagnosis, Edit, Rewrite};
use regex::Regex;

use crate::text::{counted, grouped, names};

/// Past this many commands, the edits are the shorter read.
const MAX_COMMANDS: usize = 8;

pub struct Fix<'a> {
    pub targets: Vec<&'a Diagnosed>,
    /// What it does, what it loses and how it was checked, each with its label.
    pub remarks: Vec<(&'static str, &'a str)>,
    /// The build's own commands, changed; if they are few, and no line of CMake is to be changed instead.
    pub commands: Option<String>,
    /// Edits that differ in nothing but their target.
    pub edits: Vec<Vec<&'a Edit>>,
}

impl<'a> Fix<'a> {
    pub fn of(diagnosis: &'a Diagnosis) -> Option<Self> {
        let targets = Vec::from_iter(diagnosis.targets.iter().filter(|it| it.basis.is_some()));
        // A part of it could undo what the rest relies on, so it is shown whole or not at all.
        targets.iter().find(|it| !it.accepted)?;
        let rewrites = targets.iter().filter_map(|it| it.target.fix());
        let edits = grouped(targets.iter().flat_map(|it| &it.edits), |it| {
            (
                it.stage,
                &it.remove,
                &it.add,
                &it.whole_archives,
                it.is_new_step,
            )
        });
        let lines = grouped(
            rewrites
                .clone()
                .take(MAX_COMMANDS + 1)
                .flat_map(|it| it.shell.lines()),
            |it| *it,
        );
        let is_short = lines.len() <= MAX_COMMANDS
            && edits
                .iter()
                .flatten()
                .all(|it| it.cmake.is_empty() && it.source.is_none());
        let scripts = grouped(rewrites.clone().map(|it| it.shell.trim_end()), |it| *it);
        Some(Self {
            remarks: remarks(rewrites, targets.iter().filter_map(|it| it.basis).min()?),
            commands: (is_short || edits.is_empty())
                .then(|| Vec::from_iter(scripts.iter().map(|it| it[0])).join("\n")),
            targets,
            edits,
        })
    }

    pub fn heading(&self) -> String {
        match self.targets[..] {
            [only] => format!("Fix for {}", only.target.id),
            _ => format!("Fix for {}", counted(self.targets.len(), "target")),
        }
    }
}

pub fn remarks<'a>(
    rewrites: impl Iterator<Item = &'a Rewrite> + Clone,
    basis: Basis,
) -> Vec<(&'static str, &'a str)> {
    let advice = rewrites
        .clone()
        .flat_map(|it| &it.advice)
        .map(|it| ("how", &**it));
    let losses = rewrites
        .flat_map(|it| &it.caveats)
        .map(|it| ("loss", &**it));
    let checked = match basis {
        Basis::Built => "really built before and after the change, and the programs compared",
        Basis::Traced => {
            "against the jobs that the real compiler prints, as it could not be built here"
        }
        Basis::Model => "on the simulated compiler only; `--toolchain icpx` really builds it",
    };
    grouped(advice.chain(losses), |it| *it)
        .iter()
        .map(|it| it[0])
        .chain([("checked", checked)])
        .collect()
}

/// Whether its commands may stand on a page, which is made to be shared.
pub fn is_fit_to_share(rewrite: &Rewrite) -> bool {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(?:key|token|secret|passw|credential|auth)\w*[=:]|://\S*@")
            .expect("it is valid")
    });
    !rewrite.has_stray_word && !SECRET.is_match(&rewrite.shell)
}

/// "the link of app, tool and 3 more, at CMakeLists.txt:12".
pub fn edited(edits: &[&Edit], shown: usize) -> String {
    let first = edits[0];
    let step = match (first.is_new_step, first.stage) {
        (true, fwdcheck_diagnose::audit::Stage::Link) => "a new -fsycl-link step".to_owned(),
        (true, stage) => format!("a new {stage} step"),
        (false, stage) => format!("the {stage} step"),
    };
    let places = edits
        .iter()
        .map(|it| it.source.as_ref().unwrap_or(&it.place).to_string());
    let places: Vec<_> = grouped(places, String::clone)
        .into_iter()
        .map(|mut it| it.swap_remove(0))
        .collect();
    format!(
        "{step} of {}, at {}",
        names(edits.iter().map(|it| it.target.as_str()), shown),
        names(places.iter().map(String::as_str), shown)
    )
}

/// What to do in one group of edits, as a verb and its object.
pub fn actions(edits: &[&Edit]) -> Vec<(&'static str, String)> {
    const FROM_VARIABLE: &str = "it stands in CMAKE_CXX_FLAGS or its like: take it out there, and give it to the steps that keep it";
    let first = edits[0];
    let is_from_variable = edits.iter().any(|it| it.removes_from_variable);
    let all = [
        ("remove", first.remove.join(" ")),
        (
            "note",
            if is_from_variable { FROM_VARIABLE } else { "" }.to_owned(),
        ),
        ("add", first.add.join(" ")),
        (
            "link",
            match first.whole_archives.is_empty() {
                true => String::new(),
                false => format!(
                    "-Wl,--whole-archive {} -Wl,--no-whole-archive",
                    first.whole_archives.join(" ")
                ),
            },
        ),
    ];
    all.into_iter()
        .filter(|(_, what)| !what.is_empty())
        .collect()
}
