//! What people paste: errors of a build and of a run, with or without their commands.

use fwdcheck_toolchain::advice::Symptom;
use predicates::str::contains;
use rstest::rstest;

use super::*;
use crate::inspect::fixture::PVC;

#[test]
fn each_public_report_gets_its_cause_first() {
    let reports = Vec::from_iter(include_str!("reports.txt").split("\n## ").skip(1));
    assert_eq!(reports.len(), 15);
    for report in reports {
        let (heading, log) = report.split_once('\n').unwrap();
        let [_, rule, words] = Vec::from_iter(heading.split(" | "))[..] else {
            panic!("{heading}")
        };
        let first = &audit_log(log)[0]["today"]["findings"][0];
        assert!(
            first["rule"] == rule && first.to_string().contains(words),
            "{heading}\n{first}"
        );
    }
}

#[test]
fn a_log_that_shows_a_failure_never_passes() {
    let unknown = [
        "icpx: error: something new",
        "ninja: build stopped: subcommand failed.",
        "make: *** [app] Error 1",
    ];
    for line in Symptom::examples()
        .map(|it| it.line().to_owned())
        .chain(unknown.map(str::to_owned))
    {
        let targets = audit_log(format!("{SAME} k.cpp -o app\n{line}\n"));
        assert!(findings_today(&targets).count() > 0, "{line}");
    }
}

#[test]
fn an_unknown_error_is_quoted_with_its_step_and_stays_out_of_shared_files() {
    let log = format!("{COMPILE} -c k.cpp\nicpx: error: hunter2 is refused\n{SAME} k.o -o app\n");
    let today = &audit_log(log.clone())[0]["today"];
    assert_eq!(today["builds"], false);
    let first = &today["findings"][0];
    assert_eq!(first["quote"], "icpx: error: hunter2 is refused");
    assert!(first["message"].text().contains("compile"), "{today}");
    let project = Project::with(&[("b.log", &log)]);
    project
        .fwdcheck("audit b.log --html p.html --write-baseline ok.jsonl")
        .success();
    assert!(!(project.read("p.html") + &project.read("ok.jsonl")).contains("hunter2"));
}

#[rstest]
#[case::prompt(
    "root@box:/src# icpx -fsycl -fsycl-targets=spir64_gen k.cpp",
    "no-device"
)]
#[case::windows("dpcpp.exe /nologo -fsycl-targets=spir64_gen k.cpp", "no-device")]
#[case::driver_flag(
    "icpx -fsycl -Xsycl-target-backend --offload-arch=bmg_g21 k.cpp",
    "ignored-option"
)]
#[case::near_miss("icpx -fsycl -Xs -ze-opt-large-register-fiel k.cpp", "ignored-option")]
#[case::no_command(
    "what():  Required aspect fp64 is not supported on the device",
    "device-code"
)]
fn what_is_pasted_is_understood(#[case] log: &str, #[case] rule: &str) {
    assert_eq!(audit_log(log)[0]["today"]["findings"][0]["rule"], rule);
}

#[test]
fn the_commands_and_the_file_choose_among_a_symptoms_causes() {
    let error = "what():  No kernel named A was found";
    let causes = |targets: Vec<Value>| {
        targets[0]["today"]["findings"][0]["causes"]
            .as_array()
            .map_or(1, Vec::len)
    };
    let log =
        format!("icpx -fsycl -fsycl-targets=intel_gpu_pvc k.cpp -shared -o libk.so\n{error}\n");
    let (alone, with_commands) = (causes(audit_log(error)), causes(audit_log(log.clone())));
    assert!(
        alone > with_commands && with_commands > 1,
        "{alone} {with_commands}"
    );

    let on_b580 = audit(&Project::spaced(), "- --on B580", log.clone());
    assert_eq!(on_b580[0]["today"]["findings"][0]["rule"], "gpu-fails");

    let folder = Project::spaced();
    folder.library("libk.so", &[folder.aot(&[(PVC, "")], &["Other"])]);
    folder
        .piped("audit -", log)
        .stdout(contains("`libk.so` does not hold it"));
}

#[rstest]
#[case("", 0)]
#[case("--on B580", 0)]
#[case("--on pvc", 1)]
fn a_default_that_no_flag_keeps_fails_only_for_its_gpu(#[case] gpus: &str, #[case] status: i32) {
    let project = Project::with(&[("b.log", "icpx -fsycl k.cpp")]);
    project
        .fwdcheck(&format!("audit b.log {gpus}"))
        .code(status)
        .stdout(contains("[changed]"));
}
