use fwdcheck_core::devices::OclocRelease;
use fwdcheck_core::{Failure, FailureKind, Scenario, Trace};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Finding, FlagPlace, Report, Rule};
use rstest::rstest;

use crate::{check, scenario, trace};

/// `rule@hop`, in capitals for an error.
fn summary(findings: &[Finding]) -> String {
    let one = |finding: &Finding| {
        let (rule, hop) = (finding.rule.name(), finding.hop.unwrap());
        match finding.is_error() {
            true => format!("{}@{hop}", rule.to_uppercase()),
            false => format!("{rule}@{hop}"),
        }
    };
    findings.iter().map(one).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn findings(scenario: &Scenario, trace: &Trace, ocloc: &Ocloc) -> Vec<Finding> {
    crate::judge(scenario, trace, ocloc, false).findings
}

fn assert_findings(flags: &str, jobs: &str, expected: &str) {
    let (scenario, trace) = (scenario(flags), trace(jobs));
    let report = check(&scenario, &trace);
    assert_eq!(summary(&report.findings), expected, "{report:#?}");
    for finding in report.findings.iter().filter(|it| !it.way.is_empty()) {
        let bad = finding.way.iter().filter(|waypoint| waypoint.first_bad);
        assert_eq!(
            bad.map(|it| Some(it.hop)).collect::<Vec<_>>(),
            [finding.hop]
        );
    }
    let brief = findings(&scenario, &trace, Ocloc::usual());
    assert_eq!(summary(&brief), expected);
    let json = serde_json::to_string(&report).unwrap();
    assert_eq!(
        serde_json::to_string(&serde_json::from_str::<Report>(&json).unwrap()).unwrap(),
        json
    );
}

#[rstest]
#[case::whole("-options '-DA -DB=1,2'", "-options '-DA -DB=1,2'", "")]
#[case::any_order("-options -DA -q", "-q -options -DA", "")]
#[case::refused_as_written("-DBARE", "-DBARE", "")]
#[case::without_its_value("-options", "-options", "")]
#[case::given_twice("-q -q", "-q -q", "")]
#[case::pieces_given_too(
    "-options -DA -DB -options '-DA -DB'",
    "-options -DA -DB -options '-DA -DB'",
    ""
)]
#[case::lost("-options -DA", "", "LOST@backend")]
#[case::cut("-options -DB=1,2", "-options -DB=1", "LOST@backend")]
#[case::merged("-options -DA -q", "-options '-DA -q'", "LOST@backend LOST@backend")]
#[case::split(
    "-options '-DA -DB'",
    "-options -DA -DB",
    "SPLIT@backend REJECTED@ocloc"
)]
#[case::split_in_silence("-options '-DA -q'", "-options -DA -q", "SPLIT@backend")]
#[case::repeated("-options -DA", "-options -DA -options -DA", "duplicated@backend")]
#[case::reversed(
    "-options -DX=1 -options -DX=2",
    "-options -DX=2 -options -DX=1",
    "LOST@backend"
)]
#[case::foreign_flag("-q", "-q -flto=full", "REJECTED@ocloc")]
#[case::other_device_built(
    "-device_options pvc -DA",
    "-device_options pvc -DA",
    "ineffective@flag"
)]
fn options_of_one_gpu(#[case] given: &str, #[case] arrived: &str, #[case] expected: &str) {
    let flags = format!("-fsycl-targets=intel_gpu_dg1 -Xs \"{}\" a.cpp", given);
    assert_findings(&flags, &format!("ocloc -device dg1 {arrived}"), expected);
}

#[rstest]
#[case::own("ocloc -device rkl -options -DR; ocloc -device dg1 -options -DD", "")]
#[case::respelt(
    "ocloc -device 12.10.0 -options -DD; ocloc -device RKL -options -DR",
    ""
)]
#[case::leaked(
    "ocloc -device dg1 -options -DD -options -DR; ocloc -device rkl -options -DR",
    "LEAKED@backend"
)]
#[case::swapped(
    "ocloc -device dg1 -options -DR; ocloc -device rkl -options -DD",
    "LOST@backend LEAKED@backend LEAKED@backend LOST@backend"
)]
#[case::one_dropped("ocloc -device dg1 -options -DD", "WRONG-DEVICE@backend")]
#[case::one_too_many(
    "ocloc -device dg1 -options -DD; ocloc -device rkl -options -DR; opencl-aot --device=cpu",
    "WRONG-DEVICE@backend"
)]
fn two_gpus(#[case] jobs: &str, #[case] expected: &str) {
    let flags = "-fsycl-targets=intel_gpu_dg1,spir64_gen -Xb=intel_gpu_12_10_0 '-options -DD' \
        -Xb=spir64_gen-unknown-unknown '-device rkl -options -DR' a.cpp";
    assert_findings(flags, jobs, expected);
}

#[rstest]
#[case::default("pvc", "ocloc -device_options pvc AUTO -device pvc", "")]
#[case::own_default("pvc -options AUTO", "ocloc -device pvc -options AUTO", "")]
#[case::unknown("nope", "ocloc -device nope", "")]
#[case::no_default("pvc", "ocloc -device pvc", "LOST@backend")]
#[case::stepping("12.60.3", "ocloc -device 12.60.3", "SPELLING@backend")]
#[case::key_misses(
    "0x0BD0",
    "ocloc -device_options pvc AUTO -device 0x0BD0",
    "DEVICE-DISAGREEMENT@ocloc"
)]
#[case::key_misspelt("PVC", "ocloc -device_options pvc AUTO -device PVC", "SPELLING@ocloc")]
#[case::default_for_all(
    "dg1",
    "ocloc -device dg1 -options AUTO",
    "DEVICE-DISAGREEMENT@backend"
)]
#[case::from_nowhere("dg1", "ocloc -device dg1 -options -g", "leaked@backend")]
#[case::first_wins(
    "rkl -device dg1",
    "ocloc -device rkl",
    "WRONG-DEVICE@backend ineffective@flag"
)]
#[case::default_of_first(
    "pvc -device dg1",
    "ocloc -device_options pvc AUTO -device pvc -device dg1",
    "DEVICE-DISAGREEMENT@backend ineffective@flag"
)]
#[case::library_of_first(
    "dg2 -device dg1",
    "llvm-link libsycl-native-bfloat16.bc; ocloc -device dg2 -device dg1",
    "DEVICE-DISAGREEMENT@device-link ineffective@flag"
)]
#[case::safe_library(
    "acm-g10",
    "llvm-link libsycl-fallback-bfloat16.bc; ocloc -device acm-g10",
    "spelling@device-link"
)]
#[case::sanitizer(
    "dg1",
    "llvm-link libsycl-asan-pvc.bc; ocloc -device dg1",
    "DEVICE-DISAGREEMENT@device-link"
)]
#[case::unfiltered("dg1", "sycl-post-link -o <tmp>; ocloc -device dg1", "")]
#[case::filtered(
    "dg1,rkl",
    "sycl-post-link -o intel_gpu_rkl,intel_gpu_dg1,<tmp>; ocloc -device dg1,rkl",
    ""
)]
#[case::filtered_for_one(
    "dg1,rkl",
    "sycl-post-link -o intel_gpu_dg1,<tmp>; ocloc -device dg1,rkl",
    "DEVICE-DISAGREEMENT@post-link"
)]
fn what_follows_the_device(#[case] device: &str, #[case] jobs: &str, #[case] expected: &str) {
    let device = device.replace("AUTO", crate::AUTO);
    let flags = format!("-fsycl-targets=spir64_gen -Xs '-device {device}' a.cpp");
    assert_findings(&flags, jobs, expected);
}

#[rstest]
#[case::gpu("intel_gpu_dg1", "ocloc -device dg1 -options '-cl-opt-disable -g'", "")]
#[case::gpu_lost("intel_gpu_dg1", "ocloc -device dg1 -options -g", "LOST@backend")]
#[case::gpu_split(
    "intel_gpu_dg1",
    "ocloc -device dg1 -options -g -cl-opt-disable",
    "SPLIT@backend REJECTED@ocloc"
)]
#[case::cpu("spir64_x86_64", "opencl-aot '--bo=-g -cl-opt-disable'", "")]
#[case::cpu_split("spir64_x86_64", "opencl-aot --bo=-g -cl-opt-disable", "SPLIT@backend")]
#[case::jit(
    "spir64",
    "jit-image '-compile-opts=-g -ftarget-register-alloc-mode=pvc:AUTO' -target=spir64",
    ""
)]
#[case::jit_lost("spir64", "jit-image -target=spir64", "LOST@backend LOST@backend")]
fn implied_options(#[case] target: &str, #[case] jobs: &str, #[case] expected: &str) {
    assert_findings(
        &format!("-fsycl-targets={target} -O0 -g a.cpp"),
        jobs,
        expected,
    );
}

#[rstest]
#[case::reference(
    "--device-compiler=sycl:GEN/dg1=-options '--device-compiler=sycl:GEN/dg1=-DA -DB'",
    "backend"
)]
#[case::tool_arg("'--gpu-tool-arg=-options -DA -DB'", "wrapper")]
#[case::joined("'--device-compiler=sycl:GEN=-options -DA -DB'", "wrapper")]
#[case::tokens(
    "--device-compiler=sycl:GEN=-options '--device-compiler=sycl:GEN=-DA -DB'",
    "backend"
)]
#[case::prefixed(
    "--device-linker=sycl:GEN=--ocloc-options=-options --device-linker=sycl:GEN=--ocloc-options=-DA \
     --device-linker=sycl:GEN=--ocloc-options=-DB",
    "wrapper"
)]
fn the_first_bad_hop_in_each_dialect(#[case] wrapper: &str, #[case] hop: &str) {
    assert_findings(
        "NEW -fsycl-targets=intel_gpu_dg1 -Xs \"-options '-DA -DB'\" a.o",
        &format!("linker-wrapper {wrapper}; ocloc -device dg1 -options -DA -DB"),
        &format!("SPLIT@{hop} REJECTED@ocloc"),
    );
}

#[rstest]
#[case::kept("compile-opts=-options -DA=1,compile-opts=2", "-options -DA=1,2", "")]
#[case::cut_in_the_image("compile-opts=-options -DA=1,2", "-options -DA=1", "LOST@image")]
#[case::not_in_the_image("compile-opts=", "", "LOST@image")]
#[case::dropped_by_the_wrapper("compile-opts=-options -DA=1,compile-opts=2", "", "LOST@backend")]
fn through_an_archive(#[case] image: &str, #[case] arrived: &str, #[case] expected: &str) {
    assert_findings(
        "NEW -fsycl-targets=intel_gpu_dg1 -Xs '-options -DA=1,2' -c a.cpp && ar rcs liba.a a.o \
         && NEW -fsycl-targets=intel_gpu_dg1 liba.a",
        &format!(
            "packager '--image=triple=GEN,arch=dg1,{image}' && && linker-wrapper; ocloc -device dg1 {arrived}"
        ),
        expected,
    );
}

#[rstest]
#[case::for_nobody(
    "-fsycl-targets=intel_gpu_dg1 -Xb=spir64_gen -q a.cpp",
    "ocloc -device dg1",
    "ineffective@flag"
)]
#[case::for_nobody_but_leaked(
    "-fsycl-targets=intel_gpu_dg1 -Xb=spir64_gen -q a.cpp",
    "ocloc -device dg1 -q",
    "LEAKED@backend"
)]
#[case::compile_only(
    "-fsycl-targets=intel_gpu_dg1 -Xs -q -c a.cpp && -fsycl-targets=intel_gpu_dg1 a.o",
    "&& ocloc -device dg1",
    "ineffective@flag"
)]
#[case::both_steps(
    "-fsycl-targets=intel_gpu_dg1 -Xs -q -c a.cpp && -fsycl-targets=intel_gpu_dg1 -Xs -q a.o",
    "&& ocloc -device dg1 -q",
    ""
)]
#[case::bare_values(
    "NEW -fsycl-targets=spir64_x86_64 -Xs '-kernel a' -c a.cpp && NEW -fsycl-targets=spir64_x86_64 -Xs '-kernel b' a.o",
    "&& opencl-aot -kernel a -kernel b",
    ""
)]
#[case::link_lists_another_gpu(
    "NEW -fsycl-targets=spir64_gen -Xs '-device rkl' -c a.cpp && NEW -fsycl-targets=intel_gpu_rkl -Xs -q a.o",
    "&& ocloc -device rkl",
    "ineffective@flag"
)]
#[case::vendor_debug(
    "-fsycl-targets=nvidia_gpu_sm_80 -g -Xb=spir64 -g a.cpp",
    "offload-wrapper -compile-opts=-g -target=nvptx64",
    "ineffective@flag"
)]
#[case::one_device_in_two_targets(
    "-fsycl-targets=intel_gpu_dg1,spir64_gen -g -Xb=intel_gpu_dg1 '-options -g' -Xb=spir64_gen '-device dg1' a.cpp",
    "ocloc -options -g -device dg1; ocloc -device dg1 -options -g -options -g",
    ""
)]
#[case::one_call_per_input(
    "-fno-sycl-rdc -fsycl-targets=spir64_gen,intel_gpu_dg1 -Xb=spir64_gen '-device dg1 -q' a.cpp b.cpp",
    "ocloc -device dg1 -q; ocloc -device dg1 -q; ocloc -device dg1; ocloc -device dg1",
    ""
)]
#[case::one_device_in_two_spellings(
    "-fsycl-targets=intel_gpu_dg1,spir64_gen -Xb=spir64_gen '-device dg1,DG1' a.cpp",
    "ocloc -device dg1,DG1; ocloc -device dg1",
    ""
)]
#[case::translator(
    "-fsycl-targets=intel_gpu_dg1 -Xspirv-translator -x a.cpp",
    "llvm-spirv -o <tmp>; ocloc -device dg1",
    "LOST@translator"
)]
#[case::unfinished_object(
    "NEW -fno-sycl-rdc -fsycl-targets=intel_gpu_dg1 -c a.cpp",
    "",
    "WRONG-DEVICE@backend"
)]
#[case::link_option_misplaced(
    "--target=x86_64-pc-windows-msvc -Xsycl-target-linker -DL a.cpp",
    "offload-wrapper -compile-opts=-DL -target=spir64",
    "LOST@backend"
)]
#[case::device_link(
    "--target=x86_64-pc-windows-msvc -fsycl-link -fsycl-targets=intel_gpu_dg1,spir64 -Xb=spir64 -DJ a.cpp",
    "ocloc -device dg1; offload-wrapper -target=spir64_gen -target=spir64 -compile-opts=-DJ",
    ""
)]
fn steps_and_channels(#[case] flags: &str, #[case] jobs: &str, #[case] expected: &str) {
    assert_findings(flags, jobs, expected);
}

#[rstest]
#[case(FailureKind::Refused, "-q", "icpx: error: unknown argument", "")]
#[case(FailureKind::Crashed, "-q", "Segmentation fault", "CRASH@driver")]
#[case(
    FailureKind::TimedOut,
    "-q",
    "clang-linker-wrapper: no answer",
    "CRASH@wrapper"
)]
#[case(
    FailureKind::ToolFailed,
    "-q",
    "error: 'ld' failed",
    "REJECTED@wrapper"
)]
#[case(
    FailureKind::ToolFailed,
    "-q",
    "error: options must be identical",
    "REJECTED@wrapper"
)]
#[case(FailureKind::ToolFailed, "-v", "error: options must be identical", "")]
fn a_failed_link(
    #[case] kind: FailureKind,
    #[case] second: &str,
    #[case] message: &str,
    #[case] expected: &str,
) {
    let flags = format!("NEW -Xs -q -c a.cpp && NEW -Xs {second} -c b.cpp && NEW a.o b.o");

    let trace = Trace {
        failure: Some(Failure::new(2, kind, message)),
        ..Trace::default()
    };
    assert_eq!(
        summary(&findings(&scenario(&flags), &trace, Ocloc::usual())),
        expected
    );
}

#[rstest]
#[case("-fsycl-targets=intel_gpu_dg1 a.cpp -Xs -q", "-Xs")]
#[case(
    "--driver-mode=cl /nologo /EHsc -fsycl-targets=intel_gpu_dg1 /W4 /Xs -q a.cpp",
    "/Xs"
)]
#[case(
    "--driver-mode=cl /Foa.obj /EHsc /Od -fsycl-targets=intel_gpu_dg1 a.cpp",
    "/Od"
)]
fn a_finding_points_at_the_flag_as_typed(#[case] flags: &str, #[case] flag: &str) {
    let scenario = scenario(flags);
    let found = findings(&scenario, &trace("ocloc -device dg1"), Ocloc::usual());
    assert_eq!(found[0].rule, Rule::Lost);
    let FlagPlace { step, index } = found[0].flag.unwrap();
    assert_eq!(scenario.steps[step][index], flag);
}

#[test]
fn an_old_ocloc_keeps_only_the_last_options() {
    let scenario =
        scenario("-fsycl-targets=intel_gpu_dg1 -g -Xs '-options -DA -options -DB' a.cpp");
    let trace = trace("ocloc -device dg1 -options -g -options -DA -options -DB");
    assert_eq!(
        findings(&scenario, &trace, Ocloc::model(OclocRelease::V26_27)),
        []
    );
    let found = findings(&scenario, &trace, Ocloc::model(OclocRelease::V22_43));
    assert_eq!(summary(&found), "ineffective@ocloc ineffective@flag");
}
