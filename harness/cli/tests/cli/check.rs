//! `fwdcheck check`.

use fwdcheck_core::words::split_gnu;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{Json, Printed, Project, command, fwdcheck, icpx, piped};

pub const LEAK: &str = "-fsycl-targets=intel_gpu_dg1,spir64_gen \
    -Xsycl-target-backend=spir64_gen '-device pvc -options -extraopt_pvc' \
    -Xsycl-target-backend=intel_gpu_dg1 '-options -extraopt_dg1' a.cpp";
const OLD: &str = "--no-offload-new-driver";
const NEW: &str = "--offload-new-driver";

/// A scenario's JSON, of steps that are separated by `&&`.
pub fn scenario(id: &str, model: &str, line: &str) -> String {
    let step = |flags| split_gnu(&format!("-fsycl {model} {flags}"));
    let steps: Vec<_> = line.split("&&").map(step).collect();
    format!("{}\n", json!({"id": id, "steps": steps}))
}

fn findings(toolchain: &str, model: &str, line: &str) -> Vec<Value> {
    let check = format!("check --format=json --scenarios=- --toolchain {toolchain}");
    let run = piped(&check, scenario("line", model, line));
    let has_errors = run.printed().contains(r#""severity":"error""#);
    run.code(i32::from(has_errors)).record()["findings"]
        .items()
        .to_vec()
}

fn text(toolchain: &str, flags: &str, status: i32) -> String {
    let line = format!("check --toolchain {toolchain} -- -fsycl {flags}");
    fwdcheck(&line).code(status).printed()
}

#[rstest]
#[case(OLD, LEAK, "leaked", "backend", "-extraopt_dg1")]
#[case(OLD, LEAK, "device-disagreement", "backend", "-device_options pvc")]
#[case(
    OLD,
    "-fsycl-targets=spir64_gen -Xs '-device dg1 -device pvc' a.cpp",
    "device-disagreement",
    "backend",
    "GRF"
)]
#[case(
    OLD,
    "-fsycl-targets=spir64_gen -Xs '-device 12.60.3' a.cpp",
    "spelling",
    "backend",
    "GRF"
)]
#[case(
    NEW,
    "-fsycl-targets=spir64_gen -Xs '-device pvc -device dg1' a.cpp",
    "device-disagreement",
    "image",
    "GRF"
)]
#[case(NEW, LEAK, "wrong-device", "wrapper", "-device pvc")]
#[case(NEW, LEAK, "leaked", "wrapper", "-extraopt_pvc")]
#[case(NEW, LEAK, "duplicated", "backend", "-extraopt_dg1")]
#[case(
    NEW,
    r#"-fsycl-targets=intel_gpu_dg1 -Xs "-options '-DA -DB'" a.cpp"#,
    "split",
    "image",
    "-DB"
)]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_dg1 -O0 -g a.cpp",
    "rejected",
    "ocloc",
    "-cl-opt-disable"
)]
#[case(
    NEW,
    "-fsycl-targets=spir64_x86_64 -O0 -g a.cpp",
    "split",
    "image",
    "-cl-opt-disable"
)]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_dg1 -Xs '-options -DA=1,2' a.cpp",
    "lost",
    "image",
    "-DA=1,2"
)]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_dg1 -c a.cpp && -fsycl-targets=intel_gpu_dg1 -g a.o",
    "lost",
    "wrapper",
    "-g"
)]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_ptl_h a.cpp",
    "wrong-device",
    "image",
    ""
)]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_wcl,intel_gpu_dg1 a.cpp",
    "wrong-device",
    "image",
    ""
)]
#[case(NEW, "-g a.cpp", "lost", "backend", "-g")]
#[case(NEW, "-Xs -DA a.cpp", "lost", "backend", "-DA")]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_dg1 -Xspirv-translator=intel_gpu_dg1 -x a.cpp",
    "lost",
    "wrapper",
    "-x"
)]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_dg1 -fno-sycl-rdc -c a.cpp",
    "wrong-device",
    "backend",
    ""
)]
#[case(
    NEW,
    "-fsycl-targets=intel_gpu_dg1,spir64 -fsycl-link a.cpp",
    "rejected",
    "wrapper",
    ""
)]
#[case(
    NEW,
    "-fsycl-targets=spir64-unknown-unknown-sycldevice a.cpp",
    "rejected",
    "wrapper",
    ""
)]
#[case(NEW, "--offload-compress a.cpp", "rejected", "wrapper", "")]
fn finds_each_fault_of_the_release_and_none_in_the_reference(
    #[case] model: &str,
    #[case] line: &str,
    #[case] rule: &str,
    #[case] hop: &str,
    #[case] option: &str,
) {
    let found = findings("oneapi-2025.3", model, line);
    let is_expected = |it: &Value| {
        (it["rule"] == rule && it["hop"] == hop && it["quirks"][0].is_string())
            && it["option"].as_str().unwrap_or_default().contains(option)
    };
    assert!(found.iter().any(is_expected), "{found:#?}");
    let found = findings("reference", model, line);
    assert!(
        found.iter().all(|it| it["rule"] == "ineffective"),
        "{found:#?}"
    );
}

#[rstest]
#[case(OLD, "-fsycl-targets=spir64_gen -Xs '-device pvc' a.cpp")]
#[case(
    OLD,
    r#"-fsycl-targets=intel_gpu_pvc,spir64 -O0 -g -Xs "-options '-DA -DB=1,2'" a.cpp"#
)]
#[case(
    OLD,
    "-fsycl-targets=spir64_gen -Xs '-device unknown_arch -DBARE' a.cpp"
)]
#[case(NEW, "-fsycl-targets=intel_gpu_pvc a.cpp")]
#[case(NEW, "-fsycl-targets=intel_gpu_nope a.cpp")]
fn a_sound_line_has_no_finding(#[case] model: &str, #[case] line: &str) {
    assert_eq!(findings("oneapi-2025.3", model, line), [] as [Value; 0]);
}

#[test]
fn shows_each_option_on_its_way() {
    insta::assert_snapshot!(text("oneapi-2025.3", &format!("{NEW} {LEAK}"), 1));
}

#[test]
fn shows_a_sound_line() {
    insta::assert_snapshot!(text("reference", &format!("{NEW} -g {LEAK}"), 0));
}

#[test]
fn shows_a_refusal_of_the_users_own_flags() {
    let by_driver = text("reference", "-fsycl-targets=intel_gpu_nope a.cpp", 1);
    let by_ocloc = text("reference", "-fsycl-targets=intel_gpu_dg1 -Xs -DA a.cpp", 1);
    insta::assert_snapshot!(format!("{by_driver}\n{by_ocloc}"));
}

#[test]
fn a_batch_keeps_its_order_and_fails_on_any_error() {
    let batch = [scenario("leak", OLD, LEAK), scenario("sound", OLD, "a.cpp")];
    let line = "check --toolchain=oneapi-2025.3 --format=json --scenarios=-";
    let records = piped(line, batch.concat()).code(1).records();
    assert_eq!([&records[0]["id"], &records[1]["id"]], ["leak", "sound"]);
    assert_eq!(records[1]["findings"], json!([]));
}

#[rstest]
#[case("-fsycl-targets=spir64_gen -Xs '-device B580' a.cpp")]
#[case("-fsycl-targets=spir64_gen a.cpp")]
#[case("-fsycl-target=intel_gpu_pvc a.cpp")]
#[case("-fsycl-targets=spir64_gen -Xs -device pvc a.cpp")]
#[case("-Xs '-device pvc' a.cpp")]
fn a_printed_error_fails(#[case] flags: &str) {
    assert!(text("oneapi-2025.3", flags, 1).contains("error["));
}

#[rstest]
fn a_batch_that_is_not_all_judged_does_not_pass(
    #[values(("check", 2), ("diff", 1))] command: (&str, i32),
    #[values("-c a.cpp", "-fsycl-something-new a.cpp")] unseen: &str,
) {
    let sound = scenario("sound", OLD, "-fsycl-targets=intel_gpu_dg1 a.cpp");
    let run = |batch| piped(&format!("{} --scenarios=-", command.0), batch);
    run(sound.clone()).success();
    run(sound + &scenario("unseen", OLD, unseen))
        .code(command.1)
        .stdout(contains("1 of 2 scenarios not judged"));
}

#[rstest]
fn the_default_is_the_newest_release(#[values("check", "diff")] command: &str) {
    let line = format!("{command} -- -fsycl {NEW} -fsycl-targets=intel_gpu_dg1 -O0 -g a.cpp");
    fwdcheck(&line)
        .code(1)
        .stdout(contains("# judged with the simulated oneapi-2025.3"));
}

#[rstest]
fn a_configuration_that_takes_part_is_named(
    #[values("check", "diff")] command: &str,
    #[values("text", "json")] format: &str,
) {
    let project = Project::with(&[("fwdcheck.toml", "[[gpu]]\nname = 'jgs'\nip = '40.1.0'\n")]);
    let flags = "-fsycl -fsycl-targets=spir64_gen -Xs '-device jgs' a.cpp";
    let run = project.fwdcheck(&format!("{command} --format {format} -- {flags}"));
    run.success().stdout(contains("fwdcheck.toml"));
}

#[test]
fn the_release_of_ocloc_counts() {
    let flags = "-fsycl -fsycl-targets=intel_gpu_skl a.cpp";
    let check = |release| fwdcheck(&format!("check --ocloc {release} -- {flags}"));
    check("26.27").code(1).stdout(contains("ocloc refuses"));
    check("22.43").success().stdout(contains("whole and once"));
    check("1.0").code(2).stderr(contains("26.27, 22.43"));
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn a_configuration_file_counts_among_the_flags() {
    let project = Project::with(&[("icpx.cfg", "-fsycl-targets=intel_gpu_dg1\n")]);
    let check = format!("check --no-cache --toolchain {}", icpx());
    command(&format!("{check} -- -fsycl -Xs -q a.cpp"))
        .env("ICPXCFG", project.path("icpx.cfg"))
        .assert()
        .success()
        .stdout(contains("intel_gpu_dg1  dg1"));
}
