//! Findings, `--expect-device` and baselines.

use predicates::str::contains;
use rstest::rstest;

use super::fixture::{DG1, Image, PVC, for_target, jit};
use super::{findings, inspect};
use crate::support::Project;

fn findings_of(folder: &Project, images: &[Image]) -> Vec<String> {
    folder.library("app", images);
    findings(folder, "app")
}

#[rstest]
#[case("-DA -igc_opts 'A=1, B=2' -cl-intel-greater-than-4GB-buffer-required", &[])]
#[case("-DA -device bmg-g21,bmg-g31", &["error[ocloc-option-in-jit] -device bmg-g21,bmg-g31"])]
#[case("-options -DA", &["warning[ocloc-option-in-jit] -options …"])]
#[case("=-DA", &["error[garbled] =-DA"])]
#[case("-g =-DA", &["error[garbled] =-DA"])]
#[case("-igc_opts 'PartitionUnit=1", &["error[garbled] -igc_opts 'PartitionUnit=1"])]
#[case("pvc -DA", &["error[garbled] pvc"])]
#[case("-DA -DB -DA", &["warning[duplicated] -DA"])]
fn a_jit_images_options(#[case] options: &'static str, #[case] expected: &[&str]) {
    assert_eq!(
        findings_of(&Project::spaced(), &[jit(options, &["A"])]),
        expected
    );
}

#[rstest]
#[case("-DA -DA", &["warning[duplicated] -DA"])]
#[case("'-DA -DB'", &["error[garbled] '-DA -DB'"])]
#[case("-DA -device pvc", &["error[garbled] -device pvc"])]
fn a_gpus_options(#[case] options: &str, #[case] expected: &[&str]) {
    let folder = Project::spaced();
    assert_eq!(
        findings_of(&folder, &[folder.aot(&[(PVC, options)], &["A"])]),
        expected
    );
}

#[rstest]
#[case("-device pvc", "warning")]
#[case("-device pvc,dg1", "error")]
fn a_device_in_a_jit_image_is_mild_if_it_was_built(
    #[case] options: &'static str,
    #[case] severity: &str,
) {
    let folder = Project::spaced();
    let images = [folder.aot(&[(PVC, "")], &["A"]), jit(options, &["A"])];
    assert_eq!(
        findings_of(&folder, &images),
        [format!("{severity}[ocloc-option-in-jit] {options}")]
    );
}

#[test]
fn a_gpu_that_is_built_twice() {
    let folder = Project::spaced();
    let pvc = |options, kernels: &[_]| folder.aot(&[(PVC, options)], kernels);
    let found = |images: &[Image]| findings_of(&folder, images);
    assert_eq!(
        found(&[pvc("", &["A"]), pvc("", &["A"])]),
        ["warning[built-twice] pvc"]
    );
    assert_eq!(
        found(&[pvc("", &["A"]), pvc("-DA", &["A"])]),
        ["error[built-twice] pvc"]
    );
    assert_eq!(
        found(&[folder.aot(&[(PVC, ""), (PVC, "")], &["A"]), pvc("", &["B"])]),
        ["warning[built-twice] pvc"]
    );
    // Two sources that instantiate one template, each built alone.
    assert_eq!(
        found(&[pvc("", &["A", "Fill"]), pvc("", &["B", "Fill"])]),
        [""; 0]
    );
}

#[test]
fn an_aot_target_without_code() {
    let folder = Project::spaced();
    let found = |images: &[Image]| findings_of(&folder, images);
    assert_eq!(
        found(&[folder.aot(&[(PVC, "")], &[]), jit("", &["A"])]),
        ["error[no-code] pvc"]
    );
    for code in [jit("", &[]).code, b"junk".to_vec(), Vec::new()] {
        let image = Image {
            target: "spir64_gen",
            code,
            ..jit("", &["A"])
        };
        assert_eq!(found(&[image]), ["error[no-code] spir64_gen"]);
    }
}

#[test]
fn a_kernel_that_only_some_gpus_have() {
    let folder = Project::spaced();
    let common = folder.aot(&[(DG1, ""), (PVC, "")], &["A"]);
    let only = |gpu, needs_fp64| Image {
        needs_fp64,
        ..folder.aot(&[(gpu, "")], &["B"])
    };
    let found =
        |more: &[Image]| findings_of(&folder, &[std::slice::from_ref(&common), more].concat());
    assert_eq!(found(&[only(PVC, false)]), ["warning[kernel-missing] dg1"]);
    assert_eq!(
        found(&[for_target("intel_gpu_pvc", only(PVC, false))]),
        ["error[kernel-missing] dg1"]
    );
    assert_eq!(
        found(&[
            for_target("intel_gpu_pvc", only(PVC, false)),
            jit("", &["B"])
        ]),
        ["warning[kernel-missing] dg1"]
    );
    assert_eq!(found(&[only(DG1, true)]), ["warning[kernel-missing] pvc"]);
    assert_eq!(found(&[only(PVC, true)]), [""; 0]);
    assert_eq!(
        findings(&folder, "app --expect-device dg1"),
        ["error[kernel-missing] dg1 lacks fp64"]
    );
}

#[test]
fn a_kernel_that_is_listed_but_not_in_the_binary_has_no_code() {
    let folder = Project::spaced();
    let image = Image {
        kernels: vec!["A", "B"],
        ..folder.aot(&[(PVC, "")], &["A"])
    };
    assert_eq!(
        findings_of(&folder, &[image]),
        ["error[kernel-missing] pvc"]
    );
}

#[test]
fn an_image_that_is_built_for_another_gpu_or_holds_jit_options() {
    let folder = Project::spaced();
    let image = |target| Image {
        compile_target: Some(target),
        ..folder.aot(&[(PVC, "")], &["A"])
    };
    assert_eq!(findings_of(&folder, &[image("intel_gpu_pvc")]), [""; 0]);
    assert_eq!(
        findings_of(&folder, &[image("intel_gpu_dg1")]),
        ["error[wrong-image] pvc", "error[wrong-device] dg1"]
    );
    let leaked = Image {
        options: "=-DJ",
        ..image("intel_gpu_pvc")
    };
    assert_eq!(findings_of(&folder, &[leaked]), ["warning[leaked] =-DJ"]);
}

#[rstest]
#[case("pvc,bmg", &[])]
#[case("PVC,intel_gpu_bmg_g21,,12.60.7,99.1.2", &[])]
#[case("dg2,cpu,sm_80", &["spir64_x86_64", "sm_80", "acm-g10"])]
#[case("xe2-hpg", &["bmg-g31"])]
#[case("pvc-xl-a0,0x0bd5,xe-pvc,B580", &[])]
#[case("A380", &["acm-g11"])]
fn expected_devices_need_ready_code(#[case] list: &str, #[case] missing: &[&str]) {
    let folder = Project::spaced();
    let ready = folder.aot(&[(PVC, ""), ([20, 1, 4], ""), ([99, 1, 2], "")], &["A"]);
    folder.library("app", &[ready, jit("", &["A"])]);
    let args = format!("app --expect-device {list}");
    let expected = missing
        .iter()
        .map(|name| format!("error[device-missing] {name}"));
    assert_eq!(findings(&folder, &args), Vec::from_iter(expected));
    inspect(&folder, &args).code(i32::from(!missing.is_empty()));
}

#[test]
fn an_expected_device_is_never_met_by_what_does_not_tell() {
    let folder = Project::spaced();
    folder.library("app", &[folder.aot(&[(PVC, "")], &["A"])]);
    folder.library("unnamed", &[folder.aot(&[([0, 0, 0], "")], &["A"])]);
    folder.library("host", &[]);
    assert_eq!(
        findings(&folder, "unnamed --expect-device pvc"),
        ["error[not-judged] pvc"]
    );
    assert_eq!(
        findings(&folder, "app host --expect-device pvc"),
        ["error[no-device-code]"]
    );
    assert_eq!(findings(&folder, "app host"), ["warning[no-device-code]"]);
    inspect(&folder, "app --expect-device pcv")
        .code(2)
        .stderr(contains("`pcv` is no known device"));
    inspect(&folder, "app --expect-device bmg_g12")
        .code(2)
        .stderr(contains("did you mean `bmg-g21`"));
    inspect(&folder, "app --expect-device ,").code(2);
}

#[test]
fn a_baseline_accepts_what_it_lists_and_no_more() {
    let folder = Project::spaced();
    let release = |name: &str, ready: &[&'static str], all: &[&'static str]| {
        folder.library(name, &[folder.aot(&[(PVC, "")], ready), jit("", all)]);
    };
    let held = |name| {
        inspect(
            &folder,
            &format!("{name} --expect-device pvc --baseline known"),
        )
    };
    release("1/libk.so", &["A", "C"], &["A", "B", "C"]);
    release("1/libm.so", &["M"], &["M"]);
    inspect(&folder, "1 --expect-device pvc").code(1);
    inspect(&folder, "1 --expect-device pvc --write-baseline known").success();
    held("1")
        .success()
        .stdout(contains("1 finding accepted by the baseline"));

    release("2/libk.so", &["A", "B"], &["A", "B"]);
    held("2")
        .code(1)
        .stdout(contains("had kernels when the baseline was written"));
    release("2/libm.so", &["M"], &["M"]);
    held("2")
        .success()
        .stdout(contains("1 accepted finding no longer found"));
    release("2/libk.so", &["A"], &["A", "B", "C"]);
    held("2").code(1).stdout(contains("error[device-missing]"));

    folder.library("host", &[]);
    inspect(&folder, "host --write-baseline other").code(2);
    assert!(!folder.path("other").exists());
}

fn baseline_of(folder: &Project, args: &str) -> String {
    inspect(folder, &format!("{args} --write-baseline known")).success();
    inspect(folder, &format!("{args} --baseline known")).success();
    folder.read("known")
}

#[rstest]
#[case::all_of_it(&[])]
#[case::one_kernel(&["A"])]
fn accepting_a_fallback_to_jit_does_not_accept_a_failing_launch(#[case] left: &[&'static str]) {
    let folder = Project::spaced();
    let ready = for_target("intel_gpu_dg1", folder.aot(&[(DG1, "")], &["A", "B"]));
    folder.library("app", &[ready.clone(), jit("", &["A", "B"])]);
    baseline_of(&folder, "app --expect-device pvc");
    folder.library("app", &[ready.clone(), jit("", left)]);
    let held = "app --expect-device pvc --baseline known";
    inspect(&folder, held)
        .code(1)
        .stdout(contains("No kernel named"));

    baseline_of(&folder, "app --expect-device pvc");
    folder.library("app", &[ready, jit("", &["A", "B"])]);
    inspect(&folder, held).success();
}

#[test]
fn a_baseline_does_not_accept_the_loss_of_a_gpu_or_a_fault_that_spreads() {
    let folder = Project::spaced();
    let build = |builds: &[_]| folder.library("app", &[folder.aot(builds, &["A"])]);
    build(&[(DG1, "=-DA"), (PVC, "")]);
    baseline_of(&folder, "app");
    build(&[(DG1, "=-DA")]);
    let held = || inspect(&folder, "app --baseline known").code(1);
    held().stdout(contains("had code for pvc"));
    build(&[(DG1, "=-DA"), (PVC, "=-DA")]);
    held().stdout(contains("error[garbled]"));
}

#[test]
fn a_baseline_does_not_accept_a_fault_in_a_namesake() {
    let folder = Project::spaced();
    let [sound, faulty] = ["", "=-DA"].map(|it| folder.library("x", &[jit(it, &["A"])]));
    let release = |version: u8, libraries: [&[u8]; 2]| {
        let wheels = ["cp311", "cp312"].map(|tag| format!("p-{version}.0-{tag}-none-any.whl"));
        for (wheel, library) in wheels.iter().zip(libraries) {
            folder.write(wheel, super::zip(&[("p/k.so", library)]));
        }
        wheels.join(" ")
    };
    baseline_of(&folder, &release(1, [&faulty, &sound]));
    let held = |wheels| inspect(&folder, &format!("{wheels} --baseline known"));
    held(release(2, [&faulty, &sound])).success();
    held(release(3, [&faulty, &faulty])).code(1);

    folder.write("a/k.so", &faulty);
    folder.write("b/k.so", &sound);
    baseline_of(&folder, "a/k.so b/k.so");
    folder.write("b/k.so", &faulty);
    held("a/k.so b/k.so".to_owned()).code(1);
}

#[test]
fn a_baseline_and_a_page_name_no_home_folder() {
    let folder = Project::spaced();
    folder.library("app", &[jit("=-I/home/ann/p", &["A"])]);
    let baseline = baseline_of(&folder, "app --html p.html");
    let page = folder.read("p.html");
    assert!(!baseline.contains("/ann") && !page.contains("/ann") && page.contains("$HOME/p"));
    folder.library("app", &[jit("=-I/home/bob/p", &["A"])]);
    inspect(&folder, "app --baseline known").success();
}

#[test]
fn a_baseline_of_version_1_still_accepts_a_missing_device() {
    let folder = Project::spaced();
    folder.library("libk.so", &[folder.aot(&[([12, 60, 7], "")], &["_ZTS1A"])]);
    let stored = r#"{"fwdcheck-accepted":1,"command":"inspect"}
{"place":"libk.so","rule":"error[device-missing]","subject":"dg1","message":"DG1 has no AOT code for the kernel `A`, so a launch there fails, as there is no JIT image to fall back on"}
{"place":"libk.so","rule":"has-kernels","subject":"","message":""}
"#;
    folder.write("known.jsonl", stored);
    for (devices, code) in [("dg1", 0), ("dg1,rkl", 1)] {
        let args = format!("libk.so --baseline=known.jsonl --expect-device {devices}");
        inspect(&folder, &args).code(code);
    }
}
