//! Every command reads a flag alike, and none guesses at one that it does not know.

use std::path::Path;

use assert_cmd::assert::Assert;
use fwdcheck_core::Scenario;
use fwdcheck_system::input;
use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{Json, Printed, Project, command, fwdcheck, icpx, piped, records};
use crate::trace::ocloc_calls;

const RELEASE: &str = "oneapi-2025.3";
const SWEEP: &str = "harness/judge/toolchain/recordings/sweep-oneapi-2025.3.jsonl";
const OPENMP: &str = "-fiopenmp -fopenmp-targets=spir64_gen -Xs '-device pvc'";

fn answer(name: &str, toolchain: &str, flags: &str) -> Assert {
    fwdcheck(&format!(
        "{name} --toolchain {toolchain} --format json -- {flags}"
    ))
}

fn audit(toolchain: &str, log: String) -> Assert {
    let line = format!("audit --toolchain {toolchain} --format json -");
    piped(&line, log)
}

#[rstest]
#[case("-debug all -O0", "fails")]
#[case("-glldb -O0", "fails")]
#[case("-gfull -O0", "fails")]
#[case("-O0 -g -fast", "same")]
#[case("-fsycl-host-compiler=g++", "fails")]
#[case("-foffload-lto", "both-fail")]
#[case("-fsyclbin=input", "same")]
fn audit_and_diff_agree(#[case] flags: &str, #[case] verdict: &str) {
    let line = format!("-fsycl -fsycl-targets=intel_gpu_pvc {flags} a.cpp");
    assert_eq!(answer("diff", RELEASE, &line).record()["verdict"], verdict);
    let audited = audit(RELEASE, format!("icpx {line}")).record();
    assert_eq!(audited["verdict"], verdict);
}

#[rstest]
#[case("-O0 -fast", None)]
#[case("-g -debug none", Some("-g"))]
#[case("-gdbx", Some("-g"))]
#[case("-gmodules", Some("-g"))]
#[case("-gused", Some("-g"))]
#[case("-debug", Some("-g"))]
#[case("-fprofile-sample-generate=max-fidelity", Some("-cl-opt-disable"))]
#[case("-Xarch_device -O0", Some("-cl-opt-disable"))]
fn implied_options_arrive(#[case] flags: &str, #[case] option: Option<&str>) {
    let line = format!("-fsycl -fsycl-targets=intel_gpu_dg1 {flags} a.cpp");
    let trace = answer("trace", "reference", &line).record();
    let args = ocloc_calls(&trace).concat();
    let options = args.windows(2).find(|it| it[0] == "-options");
    assert_eq!(options.map(|it| it[1]), option);
    let checked = answer("check", "reference", &line).record();
    assert_eq!(checked["findings"], json!([]));
    assert_eq!(checked["not_judged"], Value::Null);
}

#[rustfmt::skip]
#[rstest]
#[case::implied_by_another_flag("icpx -fsycl -fsycl-targets=spir64_x86_64 -fsycl-add-default-spec-consts-image \
    -Xdevice-post-link=intel_gpu_pvc -generate-device-image-default-spec-consts a.cpp")]
#[case::a_run_for_each_input("icpx -fsycl -fsycl-targets=intel_gpu_pvc,spir64 -fno-sycl-rdc -fsycl-link a.cpp b.cpp")]
#[case::two_calls_that_look_alike("icpx -fsycl --offload-new-driver -fsycl-targets=intel_gpu_pvc,spir64_gen -fno-sycl-rdc -c a.cpp && \
    icpx -fsycl --offload-new-driver -fsycl-targets=intel_gpu_pvc,spir64_gen -Xsycl-target-backend=spir64_gen '-device pvc' \
    -Xdevice-post-link=intel_gpu_pvc -generate-device-image-default-spec-consts a.o")]
fn a_sound_post_link_job_is_not_blamed(#[case] line: &str) {
    let run = command("check --toolchain=reference --").arg(line).assert();
    let blamed = ["[lost]", "[doubled]", "[leaked]", "[split]"];
    let printed = run.printed();
    assert!(printed.contains("arrives") && !blamed.iter().any(|it| printed.contains(it)), "{printed}");
}

#[test]
fn a_compile_that_builds_aot_code_needs_the_device_too() {
    let flags = "icpx -fsycl --offload-new-driver -fsycl-targets=spir64_gen -fno-sycl-rdc";
    let line = format!("{flags} -c a.cpp && {flags} -Xs '-device pvc' a.o");
    let run = command("check --toolchain=reference --").arg(line).assert();
    run.code(1).stdout(contains("give the same flag to step 1"));
}

#[test]
fn syclbin_needs_no_fsycl() {
    let line = "--offload-new-driver -fsyclbin=input -fsycl-targets=intel_gpu_pvc a.cpp";
    let trace = answer("trace", RELEASE, line).record();
    assert!(ocloc_calls(&trace).concat().contains(&"pvc"));
    answer("check", RELEASE, line).success();
}

#[track_caller]
fn assert_not_judged(toolchain: &str, flags: &str, named: &str) {
    let line = format!("-fsycl {flags} a.cpp");
    for (name, code) in [("check", 2), ("diff", 1)] {
        let record = answer(name, toolchain, &line).code(code).record();
        let why = &record["not_judged"];
        assert_eq!(why["obstacle"], "unmodelled", "{name}");
        assert!(why["reason"].text().contains(named), "{record}");
        assert!(
            record["findings"].as_array().is_none_or(Vec::is_empty),
            "{record}"
        );
    }
    // An object that the log does not make would be a reason of its own.
    let log = format!("icpx -fsycl --offload-new-driver -c b.cpp -o b.o\nicpx {line}");
    let audited = audit(toolchain, log).code(1);
    audited.stdout(contains(r#""verdict":"unresolved""#).and(contains(named)));
}

#[rstest]
#[case(OPENMP, "-fopenmp-targets=spir64_gen")]
#[case("-Xopenmp-target-backend -DA", "-Xopenmp-target-backend")]
#[case("--offload-new-driver -qopenmp --offload-arch=pvc", "OpenMP")]
#[case("-fsycl-something-new", "-fsycl-something-new")]
#[case("-Xsycl-target-backen -DA", "did you mean `-Xsycl-target-backend`?")]
#[case("-fsycl-targets=intel_gpu_pvc -Xarch_pvc -g", "-Xarch_pvc")]
#[case("-fsyclbin", "only for AOT targets")]
#[case("-fsyclbin -fsycl-targets=intel_gpu_pvc b.o", "sources beside objects")]
fn what_is_not_modelled_is_not_judged(#[case] flags: &str, #[case] named: &str) {
    if !flags.contains("--offload-arch") {
        let export = fwdcheck(&format!(
            "export -- -fsycl --offload-new-driver a.cpp {flags}"
        ));
        export.code(2).stdout("").stderr(contains(named));
    }
    assert_not_judged(RELEASE, &format!("--offload-new-driver {flags}"), named);
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn a_real_compiler_shows_what_it_does_and_gets_no_verdict() {
    let icpx = icpx();
    assert_not_judged(&icpx, OPENMP, "-fopenmp-targets=spir64_gen");
    let trace = answer("trace", &icpx, &format!("{OPENMP} a.cpp")).record();
    assert!(ocloc_calls(&trace).concat().contains(&"pvc"));
    assert_eq!(trace["not_judged"]["obstacle"], "unmodelled");
}

#[test]
fn a_misspelt_flag_is_refused_with_a_suggestion() {
    let line = "-fsycl -fsycl-target=intel_gpu_pvc a.cpp";
    let checked = answer("check", RELEASE, line).record();
    assert_eq!(
        checked["error"],
        "icpx: error: unknown argument '-fsycl-target=intel_gpu_pvc'; did you mean '-fsycl-targets=intel_gpu_pvc'?"
    );
}

#[rstest]
#[case("icpx -fsycl -g a.cpp", &[&["-fsycl", "-g", "a.cpp"][..]])]
#[case("CCACHE_DIR=x ccache '/opt/my tools/icpx' -fsycl -Xs '-DA -DB' a.cpp", &[&["-fsycl", "-Xs", "-DA -DB", "a.cpp"][..]])]
#[case("dpcpp a.cpp", &[&["-fsycl", "a.cpp"][..]])]
#[case("icx-cl -fsycl /Od a.cpp", &[&["--driver-mode=cl", "-fsycl", "/Od", "a.cpp"][..]])]
#[case("'icpx -fsycl -c a.cpp && icpx -fsycl a.o'", &[&["-fsycl", "-c", "a.cpp"][..], &["-fsycl", "a.o"]])]
#[case("a.cpp -fsycl b.cpp", &[&["a.cpp", "-fsycl", "b.cpp"][..]])]
fn a_pasted_line_is_read_as_it_is_meant(#[case] pasted: &str, #[case] steps: &[&[&str]]) {
    let trace = answer("trace", RELEASE, pasted).record();
    assert_eq!(trace["steps"], json!(steps));
    assert_eq!(trace["ok"], true);
}

/// What each says was measured on icpx 2025.3.
#[rstest]
#[case::nested("--config=inner/b.cfg", "a.cpp", Ok("-DINNER"))]
#[case::own_folder("--config=<CFGDIR>/inner/b.cfg", "a.cpp", Ok("-DINNER"))]
#[case::comment("\u{feff}# no \\\r\n-Xs \\\r\n-DA\r\n", "a.cpp", Ok("-DA"))]
#[case::for_the_link("$-lm $-g -Xs -DA", "a.cpp", Ok("-DA"))]
#[case::unused("-Xs -DA -Xsycl-target-backend=spir64 -DB", "-c a.cpp", Ok(""))]
#[case::no_folder(
    "--config=a.cfg",
    "a.cpp",
    Err("configuration file 'a.cfg' cannot be found")
)]
#[case::not_the_current_folder(
    "",
    "--config=top.cfg a.cpp",
    Err("configuration file 'top.cfg' cannot be found")
)]
#[case::searched("", "--config-user-dir=site --config=top.cfg a.cpp", Ok("-DSITE"))]
fn configuration_files_are_read_as_icpx_reads_them(
    #[case] content: &str,
    #[case] rest: &str,
    #[case] expected: Result<&str, &str>,
) {
    let project = Project::named("site").holding(&[
        ("site/a.cfg", content),
        ("site/inner/b.cfg", "-Xs -DINNER"),
        ("top.cfg", "-g"),
        ("site/top.cfg", "-Xs -DSITE"),
    ]);
    let line = format!("-fsycl -fsycl-targets=intel_gpu_dg1 --config=site/a.cfg {rest}");
    let trace = &project.records(&format!("trace --toolchain {RELEASE} -- {line}"))[0];
    assert_eq!(trace["warnings"], json!([]));
    let args = ocloc_calls(trace).into_iter().flatten();
    let options = args.skip_while(|it| *it != "dg1").skip(1);
    let options = options.collect::<Vec<_>>().join(" ");
    let error = trace["error"]
        .as_str()
        .map(|it| it.trim_start_matches("icpx: error: "));
    assert_eq!(error.map_or(Ok(&*options), Err), expected);
}

#[test]
fn on_the_sweep_the_model_equals_the_compiler() {
    fwdcheck(&format!("fidelity --min 98 --recording {SWEEP}")).success();
}

#[test]
fn on_the_sweep_the_reference_breaks_no_rule() {
    let lines = records(&format!("check --toolchain reference --scenarios {SWEEP}"));
    let findings = lines.iter().flat_map(|it| it["findings"].items());
    assert_eq!(findings.filter(|it| it["severity"] == "error").count(), 0);
    assert!(lines.iter().filter(|it| it["not_judged"].is_null()).count() > lines.len() * 3 / 4);
}

#[test]
fn on_the_sweep_audit_and_diff_agree() {
    let lines: Vec<Scenario> = input::read_json_lines(Path::new(SWEEP)).unwrap();
    let diffs = records(&format!("diff --toolchain {RELEASE} --scenarios {SWEEP}"));
    let log = (lines.iter().enumerate())
        .map(|(index, it)| format!("{} -o p{index}\n", it.shell_line("icpx")));
    let audited = audit(RELEASE, log.collect()).records();
    let disagrees = |index: &usize| {
        let target = audited.iter().find(|it| it["id"] == format!("p{index}"));
        let expected = diffs[*index]["verdict"]
            .text()
            .replace("not-judged", "unresolved");
        // A line that does not offload is none of audit's business.
        target.map_or(expected != "unresolved", |it| it["verdict"] != expected)
    };
    let wrong: Vec<_> = (0..lines.len())
        .filter(disagrees)
        .map(|it| &lines[it].id)
        .collect();
    assert!(lines.len() > 100 && wrong.is_empty(), "{wrong:#?}");
}

fn case_with_openmp(toolchain: &str, check: &str) -> Value {
    let case = format!("// RUN: %clangxx -fsycl {OPENMP} %s | FileCheck %s\n// CHECK: {check}\n");
    let flags = format!("--format json --toolchain {toolchain} openmp.test");
    let run = Project::with(&[("openmp.test", &case)]).run(&flags);
    run.code(1).record()
}

#[test]
fn a_case_with_an_unmodelled_flag_is_not_judged() {
    let result = case_with_openmp(RELEASE, "ocloc");
    assert_eq!(result["not_judged"]["obstacle"], "unmodelled");
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn on_a_real_compiler_such_a_case_can_fail_and_cannot_pass() {
    let icpx = icpx();
    let holds = case_with_openmp(&icpx, "ocloc");
    assert_eq!(holds["not_judged"]["obstacle"], "unmodelled", "{holds}");
    assert_eq!(case_with_openmp(&icpx, "no-such-tool")["status"], "fail");
}
