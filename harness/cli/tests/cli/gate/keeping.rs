//! What a writer must leave as it is, and must leave out.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use super::compiler::CASE;
use crate::support::{Project, command};

const FAILING: &str = "// RUN: %clangxx -fsycl %s | FileCheck %s\n// CHECK: never\n";
const NOTES: &str = r#""cause":["ours"],"link":"https://example.com/7""#;

/// Two topics under `root`, and a baseline with notes on the first.
fn annotated(root: &str) -> Project {
    let project = Project::with(&[("elsewhere/cases/x.test", CASE)]);
    for file in ["a.test", "t/a.test", "u/b.test"] {
        project.write(&format!("{root}/{file}"), FAILING);
    }
    project
        .run(&format!("{root} --update --write-baseline known.jsonl"))
        .success();
    let entry = r#"{"case":"a","fails":"CHECK: never""#;
    project.edit("known.jsonl", entry, &format!("{entry},{NOTES}"));
    project
}

#[rstest]
fn writing_a_part_changes_no_other_entry(
    #[values("cases", "tests")] root: &str,
    #[values(
        "ROOT/t",
        "ROOT/t/a.test",
        "ROOT --filter u/",
        "ROOT --case a",
        "ROOT --shard 1/2"
    )]
    part: &str,
) {
    let project = annotated(root);
    let before = project.read("known.jsonl");
    let part = part.replace("ROOT", root);
    project
        .run(&format!("{part} --write-baseline known.jsonl"))
        .success();
    assert_eq!(project.read("known.jsonl"), before);
    project
        .run(&format!("{root} --baseline known.jsonl"))
        .success();
}

#[rstest]
#[case::on_another_suite("elsewhere")]
#[case::on_the_built_in_suite("snapshots")]
fn writing_from_another_folder_keeps_the_entries(#[case] folder: &str) {
    let project = annotated("cases");
    let run = |flags: &str| {
        let mut run = command(&format!("run --write-baseline ../known.jsonl {flags}"));
        run.current_dir(project.path(folder)).assert().success()
    };
    run("").stdout(contains("(`--prune` removes them): 3"));
    assert!(project.read("known.jsonl").contains(NOTES));
    run("--prune");
    assert!(!project.read("known.jsonl").contains(NOTES));
}

#[test]
fn writing_the_whole_suite_forgets_only_its_deleted_cases() {
    let project = annotated("cases");
    fs::remove_dir_all(project.path("cases/u")).unwrap();
    project.run("--write-baseline known.jsonl").success();
    let baseline = project.read("known.jsonl");
    assert!(baseline.contains(NOTES) && !baseline.contains("u/b"));
    project.run("--baseline known.jsonl").success();
}

#[test]
fn a_cause_in_the_users_words_stays_beside_the_quirk() {
    let case = format!("{CASE}// RUN: %clangxx -fsycl --offload-compress %s\n");
    let project = Project::with(&[("cases/a.test", &case)]);
    let write = "--toolchain oneapi-2025.3 --write-baseline known.jsonl";
    project.run(write).success();
    project.edit("known.jsonl", "linker\"]}\n", "linker\",\"ours\"]}\n");
    let before = project.read("known.jsonl");
    project.run(write).success();
    assert_eq!(project.read("known.jsonl"), before);
}

const RUN_BASELINE: &str = r#"{"fwdcheck-baseline":2,"snapshots":"reference"}"#;
const FUZZ_BASELINE: &str = r#"{"fwdcheck-accepted":1,"command":"fuzz"}"#;
const SCENARIO: &str = r#"{"id":"x","steps":[["-fsycl","a.cpp"]]}"#;

#[rstest]
#[case("run --write-baseline", FUZZ_BASELINE)]
#[case("run --write-baseline", CASE)]
#[case("fuzz --cases 2 --write-baseline", RUN_BASELINE)]
#[case("fidelity --model reference --cases 2 --record", SCENARIO)]
#[case("fidelity --model reference --cases 2 --record", RUN_BASELINE)]
fn another_file_is_refused_before_the_run(#[case] command: &str, #[case] content: &str) {
    let project = Project::with_compiler("reference");
    let log = project.path("log");
    project.launch_with(&format!("echo \"$*\" >>'{}'", log.display()));
    project.write("log", "");
    project.write("mine", content);
    let run = project.fwdcheck(&format!("{command} mine --toolchain ./cxx"));
    run.code(2).stderr(contains("mine"));
    assert_eq!(project.read("mine"), content);
    assert!(!project.read("log").contains("-fsycl-targets"));
}

#[test]
fn an_earlier_output_is_replaced_and_its_namesake_is_not() {
    let project = Project::with(&[("found/split-1.cpp", "int main() {}")]);
    for _ in 0..2 {
        let fuzz = "fuzz --toolchain reference+options-value-split --cases 50 --out found";
        project.fwdcheck(fuzz).code(1).stdout(
            (contains("found/split-1.test").and(contains("found/split-1-2.cpp")))
                .and(contains("split-1-3").not()),
        );
        let record = "fidelity --toolchain reference --cases 2 --record r.jsonl";
        project.fwdcheck(record).success();
    }
    assert_eq!(project.read("found/split-1.cpp"), "int main() {}");
}

#[test]
fn no_shared_file_holds_the_home_folder() {
    let project = Project::with_compiler("reference");
    let home = project.root().display().to_string();
    let adds_path = format!(r#"set -- "$@" -Xs '-options -I{home}/include'"#);
    project.launch_with(&format!("case $* in *intel_gpu*) {adds_path};; esac"));
    project.write("cases/t/b.test", FAILING);
    let line = format!(r#"["-fsycl","-I{home}/include","-Xs","-I{home}/x","{home}/a.cpp"]"#);
    project.write("s.jsonl", format!(r#"{{"id":"x","steps":[{line}]}}"#));
    let run = |line: &str| {
        let mut command = project.command(&line.replace('~', &home));
        command.env("HOME", &home).assert()
    };
    let suite = "run ~/cases --toolchain ~/cxx --snapshots ~/out";
    let reports = "--html out/r.html --junit out/j.xml --summary out/s.md";
    let repeat = r#"run "$HOME"/cases/t/b.test --case t/b --toolchain "$HOME"/cxx"#;
    run(&format!("{suite} {reports}"))
        .code(1)
        .stdout(contains(repeat));
    run(&format!("{suite} --update --filter t/a")).stdout(contains("snapshots updated: 4"));
    run("export --scenarios s.jsonl -o out").success();
    run("export --scenarios s.jsonl -o out --case").success();
    run("fidelity --toolchain reference --scenarios s.jsonl --record out/r.jsonl").success();
    let files = walkdir::WalkDir::new(project.path("out"))
        .into_iter()
        .flatten();
    let texts: Vec<_> = files.flat_map(|it| fs::read_to_string(it.path())).collect();
    assert!(texts.len() >= 10 && texts.iter().any(|text| text.contains("HOME/include")));
    assert_eq!(texts.iter().find(|text| text.contains(&home)), None);
}
