//! The one fix for a whole build.

use std::sync::LazyLock;

use fwdcheck_core::flags::{NO_WHOLE_ARCHIVE, WHOLE_ARCHIVE};
use fwdcheck_diagnose::audit::{Basis, Diagnosed, Diagnosis, Edit, Rewrite, Stage};
use regex::Regex;

use crate::text::{counted, distinct, grouped, names};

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
        let first = rewrites.clone().take(MAX_COMMANDS + 1);
        let lines = distinct(first.flat_map(|it| it.shell.lines()));
        let is_of_cmake = |it: &&Edit| !it.cmake.is_empty() || it.source.is_some();
        let is_short = lines.len() <= MAX_COMMANDS && !edits.iter().flatten().any(is_of_cmake);
        let scripts = distinct(rewrites.clone().map(|it| it.shell.trim_end()));
        Some(Self {
            remarks: remarks(rewrites, targets.iter().filter_map(|it| it.basis).min()?),
            commands: (is_short || edits.is_empty()).then(|| scripts.join("\n")),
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

/// [`Fix::remarks`] of one target's rewrite.
pub fn remarks_of(diagnosed: &Diagnosed) -> Vec<(&'static str, &str)> {
    let basis = diagnosed.basis.unwrap_or(Basis::Model);
    remarks(diagnosed.target.fix().into_iter(), basis)
}

fn remarks<'a>(
    rewrites: impl Iterator<Item = &'a Rewrite>,
    basis: Basis,
) -> Vec<(&'static str, &'a str)> {
    let (mut advice, mut losses) = (Vec::new(), Vec::new());
    for rewrite in rewrites {
        advice.extend(rewrite.advice.iter().map(|it| ("how", &**it)));
        losses.extend(rewrite.caveats.iter().map(|it| ("loss", &**it)));
    }
    let checked = match basis {
        Basis::Built => "really built before and after the change, and the programs compared",
        Basis::Traced => {
            "against the jobs that the real compiler prints, as it could not be built here"
        }
        Basis::Model => "on the simulated compiler only; `--toolchain icpx` really builds it",
    };
    distinct(
        advice
            .into_iter()
            .chain(losses)
            .chain([("checked", checked)]),
    )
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
        (true, Stage::Link) => "a new -fsycl-link step".to_owned(),
        (true, stage) => format!("a new {stage} step"),
        (false, stage) => format!("the {stage} step"),
    };
    let places = distinct(
        edits
            .iter()
            .map(|it| it.source.as_ref().unwrap_or(&it.place)),
    );
    let targets = names(edits.iter().map(|it| &it.target), shown);
    format!("{step} of {targets}, at {}", names(places.iter(), shown))
}

/// What to do in one group of edits, as a verb and its object.
pub fn actions(edits: &[&Edit]) -> Vec<(&'static str, String)> {
    const FROM_VARIABLE: &str = "it stands in CMAKE_CXX_FLAGS or its like: take it out there, and give it to the steps that keep it";
    let first = edits[0];
    let mut all = vec![("remove", first.remove.join(" "))];
    if edits.iter().any(|it| it.removes_from_variable) {
        all.push(("note", FROM_VARIABLE.to_owned()));
    }
    all.push(("add", first.add.join(" ")));
    if !first.whole_archives.is_empty() {
        let archives = first.whole_archives.join(" ");
        all.push((
            "link",
            format!("-Wl,{WHOLE_ARCHIVE} {archives} -Wl,{NO_WHOLE_ARCHIVE}"),
        ));
    }
    all.retain(|(_, what)| !what.is_empty());
    all
}
