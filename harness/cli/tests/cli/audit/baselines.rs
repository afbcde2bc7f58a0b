//! `--baseline` accepts that fault, in that target, in any checkout.

use assert_cmd::assert::Assert;
use rstest::rstest;

use super::*;

fn judge(folder: &Project, flag: &str, log: &str) -> Assert {
    folder.piped(&format!("audit - {flag} known.jsonl --html page.html"), log)
}

#[rstest]
#[case::a_lost_gpu(
    "intel_gpu_dg1,intel_gpu_acm_g10 a.cpp -o app",
    "intel_gpu_dg1 a.cpp -o app"
)]
#[case::another_failure(
    "intel_gpu_dg1 -g -O0 a.cpp -o app",
    "intel_gpu_dg1 --offload-compress a.cpp -o app"
)]
#[case::another_library(
    "intel_gpu_dg1 a.cpp libone.a -o app",
    "intel_gpu_dg1 a.cpp libone.a libtwo.a -o app"
)]
#[case::a_namesake(
    "intel_gpu_dg1 -g -O0 a.cpp -o one/app",
    "intel_gpu_dg1 -g -O0 a.cpp -o two/app"
)]
fn nothing_else_is_accepted(#[case] known: &str, #[case] worse: &str) {
    let folder = Project::spaced();
    let log = |rest| format!("icpx -fsycl -fsycl-targets={rest}");
    judge(&folder, "--write-baseline", &log(known)).success();
    judge(&folder, "--baseline", &log(known)).success();
    judge(&folder, "--baseline", &log(worse)).code(1);
}

#[test]
fn it_fits_another_checkout_and_holds_no_home_folder_or_stray_word() {
    let log = |top: &str| {
        format!(
            "cd {top}/b && {FAILS} ../a.cpp -o {top}/b/app\ncd {top}/b && {SAME} ../b.cpp {top}/libdep.a --password hunter2 -o tool"
        )
    };
    let folder = Project::spaced();
    judge(&folder, "--write-baseline", &log("/home/ann/p")).success();
    for file in ["known.jsonl", "page.html"] {
        let text = folder.read(file);
        assert!(
            text.contains("libdep.a") && !text.contains("/ann") && !text.contains("hunter2"),
            "{text}"
        );
    }
    judge(&folder, "--baseline", &log("/ci/work/17")).success();
}

/// As commit 997f4d7 wrote it for the first log.
#[test]
fn version_1_accepts_what_it_did() {
    let stored = r#"{"fwdcheck-accepted":1,"command":"audit"}
{"place":"app","rule":"option-lost","subject":"PVC loses `-ze-intel-enable-auto-large-GRF-mode`","message":""}
{"place":"bad","rule":"new-fails","subject":"","message":"the new build fails: ocloc: Invalid option (arg 11): -DB"}
{"place":"ext","rule":"unresolved","subject":"the input does not make `dep/libx.a`, which could hold device code","message":""}
{"place":"tool","rule":"new-fails","subject":"","message":"the new build fails: ocloc: Could not determine device target: B580"}
{"place":"tool","rule":"old-fails","subject":"","message":"the old build fails: ocloc: Could not determine device target: B580"}
{"place":"tool","rule":"today[unknown-device]","subject":"ocloc refuses `-device B580`: that is a card's retail name, and ocloc wants its chip's","message":""}
"#;
    let log = format!(
        "{COMPILE} -c a.cpp\n{CHANGED} a.o -o app\n{FAILS} a.o -o bad\n{SAME} a.o dep/libx.a -o ext\n{COMPILE} -Xs '-device B580' a.o -o tool"
    );
    let folder = folder_with(&[("known.jsonl", stored)]);
    judge(&folder, "--baseline", &log).success();
    for (known, worse) in [("libx", "liby"), ("B580", "A770")] {
        judge(&folder, "--baseline", &log.replace(known, worse)).code(1);
    }
}
