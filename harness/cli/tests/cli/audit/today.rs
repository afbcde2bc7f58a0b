//! What is wrong with a build as it is, and the first thing that its author should hear.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use super::*;

const GEN: &str = "icpx -fsycl -fsycl-targets=spir64_gen";

fn today(log: &str) -> Value {
    audit_log(log.replace("GEN", GEN).replace("; ", "\n"))[0]["today"].clone()
}

#[rstest]
#[case("GEN -Xs '-device A770' k.cpp", "unknown-device", "-device acm-g10")]
#[case("GEN -Xs '-device Max 1550' k.cpp", "unknown-device", "-device pvc")]
#[case("GEN -Xs '-device pvc dg2' k.cpp", "unknown-device", "-device pvc,dg2")]
#[case("GEN -Xs '-device pvc;dg2' k.cpp", "unknown-device", "-device pvc,dg2")]
#[case(
    "GEN -Xs '-device pvc,acm_g10' k.cpp",
    "unknown-device",
    "-device pvc,acm-g10"
)]
#[case(
    "GEN -Xs '-device intel_gpu_pvc' k.cpp",
    "unknown-device",
    "-device pvc"
)]
#[case("GEN -Xs '-device bmg-g12' k.cpp", "unknown-device", "-device bmg-g")]
#[case("GEN -Xs '-device skl' k.cpp", "unknown-device", "legacy ocloc")]
#[case(
    "GEN -Xs '-device pvc -ze-opt-large-register-file' k.cpp",
    "ocloc-refuses",
    "-options -ze-opt"
)]
#[case("GEN -Xs '-device=pvc' k.cpp", "ocloc-refuses", "-device pvc")]
#[case("GEN k.cpp", "no-device", "-device NAME")]
#[case("GEN -Xs '-device pvc' -c k.cpp; GEN k.o", "no-device", "to the link")]
#[case(
    "GEN '-Xsycl-target-backend -device pvc' k.cpp",
    "fused-flag",
    "-Xsycl-target-backend \"-device pvc\""
)]
#[case(
    "GEN '-Xsycl-target-backend=-device pvc' k.cpp -o k",
    "fused-flag",
    "-Xsycl-target-backend \"-device pvc\""
)]
#[case("GEN -Xs -device pvc k.cpp", "lost-quotes", "-Xs \"-device pvc\"")]
#[case(
    "icpx -fsycl -fsycl-targets=intel_gpu_b580 k.cpp",
    "unknown-target",
    "intel_gpu_bmg_g21"
)]
#[case(
    "icpx -fsycl -fsycl-targets=pvc k.cpp",
    "unknown-target",
    "intel_gpu_pvc"
)]
#[case(
    "icpx -fsycl -Xs '-device pvc' k.cpp",
    "device-without-aot",
    "spir64_gen"
)]
#[case(
    "icpx -fsycl -Xsycl-target-backend=spir64_gen '-device pvc' k.cpp",
    "device-without-aot",
    "spir64_gen"
)]
#[case(
    "GEN,spir64 -Xs '-device pvc' k.cpp",
    "ocloc-option-in-jit",
    "-Xsycl-target-backend=spir64_gen"
)]
#[case(
    "GEN,spir64 -Xsycl-target-backend '-device pvc' k.cpp",
    "driver-refuses",
    "-Xsycl-target-backend=spir64_gen"
)]
#[case(
    "icpx -fsycl -fsycl-targets=intel_gpu_pvc -Xs '-device pvc' k.cpp",
    "driver-refuses",
    "remove `-device`"
)]
#[case(
    "icpx -fsycl -fsycl-targets=intel_gpu_pvc -c k.cpp; icpx -fsycl k.o",
    "code-left-out",
    "add `intel_gpu_pvc`"
)]
#[case(
    "GEN -Xs '-options -DA' -c k.cpp; GEN -Xs '-device pvc' k.o",
    "ineffective",
    "to the link"
)]
#[case("GEN -c k.cpp; g++ k.o -lsycl", "host-link", "SYCL compiler")]
#[case(
    "icpx -fsycl --offload-new-driver --offload-compress -fsycl-targets=intel_gpu_dg1 k.cpp",
    "rejected",
    "--offload-compress"
)]
#[case(
    "GEN -Xs '-device ptl' k.cpp; Could not determine device target: ptl.",
    "installation",
    "newer ocloc"
)]
#[case(
    "GEN -Xs '-device pvc' k.cpp; llvm-foreach: No such file or directory",
    "installation",
    "intel-ocloc"
)]
#[case(
    "Command was: /bin/ocloc -file k.spv -spirv_input -device b580",
    "unknown-device",
    "bmg-g21"
)]
#[case(
    "Command '['icpx', '-fsycl', '-fsycl-targets=spir64_gen', 'k.cpp']' returned 1",
    "no-device",
    "-device"
)]
#[case(
    "icx-cl.exe /c -fsycl k.cpp h.cpp; link.exe /DLL /OUT:k.dll sycl8.lib;   k.obj",
    "host-link",
    "icx-cl"
)]
#[case("g++ -fsycl -c k.cpp; g++ -fsycl k.o", "installation", "icpx")]
#[case(
    "icpx -fsycl-targets=spir64_gen k.cpp",
    "driver-refuses",
    "add `-fsycl`"
)]
#[case(
    "GEN -c k.cpp; icpx -fsycl-targets=spir64_gen k.o",
    "driver-refuses",
    "add `-fsycl`"
)]
#[case("GEN -Xs “-device pvc” k.cpp", "lost-quotes", "-Xs \"-device pvc\"")]
#[case(
    "GEN -Xs \"-device 'Arc A750'\" k.cpp",
    "unknown-device",
    "-device acm-g10"
)]
#[case(
    "icpx -fsycl k.cpp; warning: Undefined function _Z1fv found in k.bc.",
    "device-code",
    "SYCL_EXTERNAL"
)]
fn the_first_finding_is_the_cause(#[case] log: &str, #[case] rule: &str, #[case] fix: &str) {
    let first = &today(log)["findings"][0];
    assert_eq!(first["rule"], rule, "{first}");
    assert!(first["fix"].text().contains(fix), "{first}");
}

#[rstest]
#[case("GEN -Xs '-device 12.60.7' -fno-sycl-rdc -c k.cpp; icpx -fsycl k.o", &["pvc"])]
#[case("GEN -Xs '-device dg1' -fno-sycl-rdc -c a.cpp; GEN -Xs '-device rkl' -fno-sycl-rdc -c b.cpp; icpx -fsycl a.o b.o", &["dg1", "rkl"])]
#[case("GEN -Xs -device -Xs dg1 -c k.cpp; GEN -Xs -device -Xs dg1 k.o", &["dg1"])]
#[case("icpx -fsycl k.cpp", &["spir64"])]
fn sound_flags_get_no_finding(#[case] log: &str, #[case] devices: &[&str]) {
    let today = today(log);
    assert_eq!(today["builds"], true);
    assert_eq!(today["findings"], serde_json::json!([]));
    let built = Vec::from_iter(today["devices"].items().iter().map(|it| &it["device"]));
    assert_eq!(built, devices);
}

#[rstest]
#[case("icpx -fiopenmp -fopenmp-targets=spir64_gen -Xs '-device pvc' k.cpp")]
#[case("GEN $FLAGS k.cpp")]
#[case("GEN -c k.cpp")]
#[case("/bin/sh ./libtool --silent --mode=link icpx -fsycl -o app k.lo")]
fn what_cannot_be_told_is_null_and_blames_no_flag(#[case] log: &str) {
    let today = today(log);
    assert_eq!(today["builds"], Value::Null);
    for finding in today["findings"].items() {
        assert_eq!(finding["rule"], "not-judged", "{today}");
    }
}

#[test]
fn a_line_that_is_no_command_gets_a_word() {
    let project = Project::with(&[(
        "b.log",
        "-- Flags: -fsycl\nicpx -fsycl -fsycl-targets=intel_gpu_dg1 k.cpp",
    )]);
    project
        .fwdcheck("audit b.log")
        .success()
        .stdout(contains("not read as commands: b.log:1"));
}

#[test]
fn check_gives_the_same_advice() {
    let run = Project::new().fwdcheck(&format!("check -- {GEN} -Xs '-device B580' k.cpp"));
    run.stdout(contains("retail name").and(contains("write `-device bmg-g21`")));
}

#[test]
fn a_baseline_passes_today_and_stops_the_next_regression() {
    let jit = "icpx -fsycl k.cpp -o app\n";
    let project = Project::with(&[("b.log", jit)]);
    project.fwdcheck("audit b.log --on pvc").code(1);
    project
        .fwdcheck("audit b.log --on pvc --write-baseline ok.jsonl")
        .success();
    let gate = |log: &str| {
        project.write("b.log", log);
        project.fwdcheck("audit b.log --on pvc --baseline ok.jsonl")
    };
    gate(&format!("\n\n{jit}"))
        .success()
        .stdout(contains("1 accepted"));
    gate("icpx -fsycl -g k.cpp -o app")
        .code(1)
        .stdout(contains("loses `-g`"));
    gate(&format!("{jit}icpx -fsycl k.cpp -o tool")).code(1);
    gate("icpx -fsycl -fopenmp-targets=spir64 k.cpp -o app").code(1);
}

#[test]
fn many_targets_of_one_cause_fit_one_screen_and_have_their_own_ids() {
    let build = |n| {
        format!("cd /b/t{n} && {COMPILE} -c k.cpp && {CHANGED} k.o -o main && {SAME} k.o -o fine\n")
    };
    let project = Project::with(&[("b.log", &(0..200).map(build).collect::<String>())]);
    let text = project.fwdcheck("audit b.log").code(1).printed();
    assert!(
        text.lines().count() <= 30 && text.contains("t0/main, t1/main"),
        "{text}"
    );
    let ids = project
        .records("audit b.log")
        .into_iter()
        .map(|it| it["id"].to_string());
    assert_eq!(std::collections::HashSet::<_>::from_iter(ids).len(), 400);
}

#[rstest]
#[case::late_variable(
    "rule r\n  command = icpx $f k.cpp -o $out\nbuild app: r\nf = -fsycl -fsycl-targets=intel_gpu_dg1\n"
)]
#[case::bar(
    "rule r\n  command = icpx -fsycl -fsycl-targets=intel_gpu_dg1 $in -o $out\nbuild app|x: r k.cpp|other.o\n"
)]
fn ninja_files_are_read_as_ninja_reads_them(#[case] text: &str) {
    let folder = folder_with(&[("build.ninja", text)]);
    assert_eq!(verdicts(&audit(&folder, ".", "")), "app=same");
}
