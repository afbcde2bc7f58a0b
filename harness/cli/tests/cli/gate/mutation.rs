//! The gate against DPC++ 2025.3 with a script around one of its tools.
//!
//! `FWDCHECK_MUTANTS` is `all`, a seed for a sample, or a part of the names of those to try.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::Value;
use tempfile::TempDir;

use super::git;
use crate::support::{Json, Printed, Project, icpx};

const AROUND: &str = include_str!("mutants/around.bash");
const BROKEN: &str = include_str!("mutants/broken.txt");
const NARROW: &str = include_str!("mutants/narrow.txt");
const HARMLESS: &str = include_str!("mutants/harmless.txt");

/// A few of the cases that the whole gate really builds, so that it stops whatever these stop.
const CASES: [&str; 7] = [
    "routing/gpu-cpu-and-jit@gpu_first,MODEL",
    "routing/linker-options-per-alias@MODEL",
    "inputs/archive-beside-source@MODEL",
    "quoting/option-after-options-value@MODEL",
    "tools/frontend-options-reach-one-compile@triple,MODEL",
    "cpu-jit/jit-options-at-link@MODEL",
    "cpu-jit/xs-reaches-cpu-and-jit@MODEL",
];

pub struct Mutant {
    name: &'static str,
    /// `old` or `new` for [`CASES`] in that model, or else a filter.
    cases: &'static str,
    /// What the title of a group must say.
    harm: &'static str,
    tools: Vec<&'static str>,
    script: &'static str,
}

pub fn mutants(table: &'static str) -> Vec<Mutant> {
    let mutant = |line: &'static str| {
        let mut fields: Vec<_> = line
            .splitn(if table == NARROW { 5 } else { 4 }, " | ")
            .collect();
        let harm = if table == NARROW {
            fields.remove(2)
        } else {
            ""
        };
        Mutant {
            name: fields[0],
            cases: fields[1],
            harm,
            tools: fields[2].split_whitespace().collect(),
            script: fields[3],
        }
    };
    let is_row = |line: &&str| !line.is_empty() && !line.starts_with('#');
    table.lines().filter(is_row).map(mutant).collect()
}

fn chosen(table: &'static str, sample_size: usize) -> Vec<Mutant> {
    let mut mutants = mutants(table);
    let choice = std::env::var("FWDCHECK_MUTANTS").unwrap_or("0".to_owned());
    if choice.parse::<u64>().is_ok() {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        mutants.sort_by_key(|it| hasher.hash_one((&choice, it.name)));
        mutants.truncate(sample_size);
    } else if choice != "all" {
        mutants.retain(|it| choice.split(',').any(|part| it.name.contains(part)));
    }
    mutants
}

fn file_of(cases: &str) -> String {
    cases.replace(|c: char| !c.is_alphanumeric(), "-") + ".jsonl"
}

/// A copy of the installation, whose tools can be changed.
pub struct Bench {
    copy: TempDir,
    pub project: Project,
}

impl Bench {
    pub fn new() -> Self {
        let icpx = icpx();
        let root = Path::new(&icpx).ancestors().nth(2).unwrap();
        // Tools find each other by their resolved paths, so the copy needs hard links.
        let copy = TempDir::with_prefix_in(".mutant", root.parent().unwrap()).unwrap();
        let mut link = Command::new("cp");
        link.arg("-al").arg(root.join(".")).arg(copy.path());
        link.assert().success();
        // The driver prefers a linker that is beside it.
        symlink("/usr/bin/ld", copy.path().join("bin/compiler/ld")).unwrap();
        let project = Project::new();
        Self { copy, project }
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        let places = ["bin/compiler", "bin"].map(|it| self.copy.path().join(it).join(name));
        places.into_iter().find(|it| it.exists()).expect(name)
    }

    /// Each selection of cases has its own baseline.
    fn fwdcheck(&self, line: &str, cases: &str) -> Assert {
        let mut command = self.project.command(&line.replace("FILE", &file_of(cases)));
        command.arg("--toolchain").arg(self.tool("icpx"));
        match cases {
            "old" | "new" => {
                command.args(CASES.map(|it| format!("--case={}", it.replace("MODEL", cases))))
            }
            filter => command.arg(format!("--filter={filter}")),
        };
        command.assert()
    }

    fn write_baseline(&self, cases: &str) {
        if !self.project.path(&file_of(cases)).exists() {
            self.fwdcheck("run --write-baseline=FILE", cases).success();
        }
    }

    pub fn while_changed<T>(&self, mutant: &Mutant, run: impl FnOnce() -> T) -> T {
        let paths = mutant.tools.iter().map(|name| self.tool(name));
        let paths: Vec<_> = paths.map(|it| (it.with_extension("real"), it)).collect();
        for (real, tool) in &paths {
            fs::rename(tool, real).unwrap();
            let script = format!("#!/bin/bash\n{AROUND}\n{}\nrun\n", mutant.script);
            fs::write(tool, script).unwrap();
            fs::set_permissions(tool, PermissionsExt::from_mode(0o755)).unwrap();
        }
        let result = run();
        for (real, tool) in &paths {
            fs::rename(real, tool).unwrap();
        }
        result
    }

    /// The kind, title and id of each group that triage gives.
    fn groups(&self, mutant: &Mutant) -> Vec<[String; 3]> {
        self.write_baseline(mutant.cases);
        let triage = "triage --baseline=FILE --format=json";
        let run = self.while_changed(mutant, || self.fwdcheck(triage, mutant.cases));
        let fields = |it: &Value| ["kind", "title", "id"].map(|key| it[key].text().to_owned());
        let groups = Vec::from_iter(run.records().iter().map(fields));
        run.code(i32::from(!groups.is_empty()));
        println!("{}: {groups:?}", mutant.name);
        groups
    }

    fn accept(&self, mutant: &Mutant) {
        let ids = Vec::from_iter(self.groups(mutant).into_iter().map(|[.., id]| id)).join(",");
        let triage = format!("triage --baseline=FILE --accept {ids}");
        self.while_changed(mutant, || self.fwdcheck(&triage, mutant.cases))
            .success();
    }
}

#[test]
fn there_are_enough_mutants() {
    assert!(mutants(BROKEN).len() >= 40);
    assert!(mutants(HARMLESS).len() >= 8);
    assert!(mutants(NARROW).len() >= 30);
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn the_gate_stops_broken_compilers_and_no_others() {
    let bench = Bench::new();
    let is_stopped = |mutant: &Mutant| {
        bench.groups(mutant).iter().any(|[kind, title, _]| {
            !matches!(&**kind, "spelling" | "fixed") && title.contains(mutant.harm)
        })
    };
    let (mut broken, harmless) = (chosen(BROKEN, 4), chosen(HARMLESS, 1));
    broken.extend(chosen(NARROW, 2));
    assert!(
        broken.len() + harmless.len() > 0,
        "FWDCHECK_MUTANTS names none"
    );
    let missed = broken.iter().filter(|it| !is_stopped(it));
    let wronged = harmless.iter().filter(|it| is_stopped(it));
    let wrong: Vec<_> = missed.chain(wronged).map(|it| it.name).collect();
    assert!(wrong.is_empty(), "the gate is wrong about {wrong:?}");
}

#[rstest]
#[case("packager-swaps-two-gpus", "(dg1) gets the code that was compiled for")]
#[case(
    "foreach-drops-options",
    "in the linked program, against the compiler's own words, Iris Xe Max (dg1) loses `-DA`"
)]
#[case("link-drops-an-input", "in the linked program, a kernel of a.cpp")]
#[ignore = "needs DPC++ 2025.3"]
fn the_rules_need_no_baseline_to_judge_the_program(#[case] name: &str, #[case] said: &str) {
    let bench = Bench::new();
    let mutant = mutants(BROKEN)
        .into_iter()
        .find(|it| it.name == name)
        .unwrap();
    let flags = "-fsycl a.cpp b.cpp -fsycl-targets=intel_gpu_dg1,intel_gpu_rkl -Xs '-options -DA'";
    let mut check = format!("check --toolchain={:?} -- {flags}", bench.tool("icpx"));
    if mutant.cases == "new" {
        check += " --offload-new-driver";
    }
    bench.project.fwdcheck(&check).stdout(contains(said).not());
    let run = bench.while_changed(&mutant, || bench.project.fwdcheck(&check));
    run.code(1).stdout(contains(said));
}

#[test]
#[ignore = "needs DPC++ 2025.3, and git"]
fn two_branches_that_accept_different_changes_merge() {
    let bench = Bench::new();
    let adding = |script| Mutant {
        name: "adding",
        cases: "old",
        harm: "",
        tools: vec!["icpx"],
        script,
    };
    let git = |line: &str| git(&bench.project, line);
    bench.write_baseline("old");
    for args in ["init -qb main", "add old.jsonl", "commit -qm baseline"] {
        git(args);
    }
    for (branch, script) in [
        ("one", "add -Xclang -fno-trigraphs"),
        ("other", "add -Xclang -fno-spell-checking"),
    ] {
        git(&format!("checkout -qb {branch} main"));
        assert!(
            bench
                .groups(&adding(script))
                .iter()
                .all(|[kind, ..]| kind == "spelling")
        );
        bench.accept(&adding(script));
        assert_eq!(git("diff --numstat"), "1\t0\told.jsonl\n");
        git("commit -qam accepted");
    }
    git("merge -q --no-edit one");
    let both = adding("add -Xclang -fno-spell-checking -Xclang -fno-trigraphs");
    assert_eq!(bench.groups(&both), [[""; 3]; 0]);
    let one = adding("add -Xclang -fno-trigraphs");
    assert_ne!(bench.groups(&one), [[""; 3]; 0]);
}
