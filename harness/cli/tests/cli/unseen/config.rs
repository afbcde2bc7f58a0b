//! `fwdcheck.toml`, as the manual walks through it.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::gate::mutation::{Bench, mutants};
use crate::support::Project;

const CASE: &str = "// RUN: %clangxx -fsycl -fsycl-targets=intel_gpu_jgs,intel_gpu_dg1 -ftarget-fast-math %s | FileCheck %s
// CHECK-DAG: built: jgs 40.1.0 options \"-cl-fast-relaxed-math\"
// CHECK-DAG: built: dg1 12.10.0 options \"-cl-fast-relaxed-math\"
";
const OLD_CASE: &str = "// RUN: %clangxx -fsycl -fsycl-targets=intel_gpu_dg1 -g %s | FileCheck %s
// CHECK: built: dg1 12.10.0 options \"-g\"
";
/// Makes the driver that follows it take `jgs` for RKL, and the new flag for its option.
const TAKES_MORE: &str = r#"args=()
for arg; do
    case $arg in
    -ftarget-fast-math) args+=(-Xs "-options -cl-fast-relaxed-math") ;;
    *) args+=("${arg/jgs/rkl}") ;;
    esac
done
[[ $* == *jgs* ]] && renamed='s/rkl/jgs/g; s/RKL/JGS/g'"#;
const NEW_ARGUMENT: &str = r#"s/"-spirv_input"/& "-link_mode" "fast"/"#;

fn the_manuals_config() -> String {
    let page = include_str!("../../../../../docs/gate.md");
    let (_, rest) = page.split_once("```toml\n").unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

fn learner(project: &Project, prelude: &str) {
    let driver = project.path("bin/clang++");
    let call = format!("'{}' \"${{args[@]}}\" 2>&1", driver.display());
    let edit = format!("sed -e \"$renamed\" -e '{NEW_ARGUMENT}' >&2");
    project.script("cxx", &format!("{prelude}\n{call} | {edit}"));
}

/// The steps of the manual, around `gain`, which changes the compiler.
fn walk_through(project: &Project, gate: &str, gain: impl FnOnce(&dyn Fn())) {
    project.write("cases/t/a.test", OLD_CASE);
    project
        .run(&format!("{gate} --update --write-baseline known.jsonl"))
        .success();
    let gate = format!("{gate} --baseline known.jsonl");
    gain(&|| {
        let triage = project.fwdcheck(&format!("triage {gate}")).code(1);
        triage.stdout(contains("-link_mode").and(contains("fails").not()));
        project.write("cases/t/new.test", CASE);
        project
            .run(&gate)
            .code(1)
            .stdout(contains("-ftarget-fast-math"));

        project.write("fwdcheck.toml", the_manuals_config());
        project
            .run(&format!("{gate} --update --case t/new"))
            .success();
        project.run(&gate).success().stdout(contains("2 passed"));
    });
}

#[test]
fn a_compiler_that_gains_three_things_passes_after_the_manuals_lines() {
    let project = Project::with_compiler("reference");
    walk_through(&project, "--toolchain ./cxx", |steps| {
        learner(&project, TAKES_MORE);
        steps();
    });

    learner(&project, &TAKES_MORE.replace("args+=(-Xs", "_=(-Xs"));
    let check =
        "check --toolchain ./cxx -- -fsycl -fsycl-targets=intel_gpu_jgs -ftarget-fast-math a.cpp";
    let lost =
        contains("`-cl-fast-relaxed-math`, which `-ftarget-fast-math` implies, never reaches");
    project.fwdcheck(check).code(1).stdout(lost);
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn so_does_the_real_compiler() {
    const GAINS: &str = "gains | old | icpx llvm-foreach | \
        if [[ $0 == */icpx ]]; then \
            has '*jgs*' && export RENAMED='s/rkl/jgs/g; s/RKL/JGS/g'; change jgs rkl; \
            has -ftarget-fast-math && drop -ftarget-fast-math && add -Xs '-options -cl-fast-relaxed-math'; \
            reword \"$RENAMED\"'; s/\"-spirv_input\"/& \"-link_mode\" \"fast\"/'; \
        elif has -spirv_input; then first -spirv_input; args=(\"${args[@]:0:at+1}\" -link_mode fast \"${args[@]:at+1}\"); \
            [[ $RENAMED ]] && first rkl && args[at]=jgs; fi";
    let bench = Bench::new();
    let gate = format!("--toolchain {}", bench.tool("icpx").display());
    walk_through(&bench.project, &gate, |steps| {
        bench.while_changed(&mutants(GAINS)[0], steps)
    });
}

#[test]
fn with_no_lesson_a_new_gpu_and_argument_are_no_error() {
    let project = Project::with_compiler("reference");
    learner(&project, TAKES_MORE);
    let check =
        |flags| project.fwdcheck(&format!("check --toolchain ./cxx -- -fsycl {flags} a.cpp"));
    let shown = contains("warning[unknown-argument]: ocloc gets `-link_mode fast`");
    check("-fsycl-targets=intel_gpu_dg1")
        .success()
        .stdout(shown);
    check("-fsycl-targets=intel_gpu_jgs").stdout(contains("error[").not());

    learner(&project, &TAKES_MORE.replace("s/rkl/jgs/g", "s/rkl/dg1/g"));
    check("-fsycl-targets=intel_gpu_jgs")
        .code(1)
        .stdout(contains("error[wrong-device]"));
}

#[test]
fn identify_proposes_the_argument() {
    let project = Project::with_compiler("reference");
    learner(&project, TAKES_MORE);
    let lesson = "[[expected-argument]]\ntool = \"ocloc\"\nname = \"-link_mode\"\nvalues = 1\n";
    project
        .fwdcheck("identify --toolchain ./cxx")
        .stdout(contains(lesson));
}

#[rstest]
#[case::crlf_and_mark("\u{feff}\r\n\r\nflags = [\"-g\"]\r\n", 0, "-g")]
#[case::misspelt(
    "\n\nflag = [\"-g\"]",
    2,
    "my config.toml:3: unknown key `flag`; did you mean `flags`?"
)]
fn the_file_is_read_as_it_is_saved(#[case] text: &str, #[case] status: i32, #[case] said: &str) {
    let project = Project::with_compiler("reference");
    project.write("my config.toml", text);
    let flags = "-fsycl -fsycl-targets=intel_gpu_dg1 a.cpp";
    let run = project.fwdcheck(&format!(
        "trace --toolchain ./cxx --config-file 'my config.toml' -- {flags}"
    ));
    match status {
        0 => run
            .success()
            .stdout(contains(format!("\"-options\" \"{said}\""))),
        _ => run.code(status).stderr(contains(said)),
    };
}
