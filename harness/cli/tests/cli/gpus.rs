//! What a GPU does with a program: from its flags, from its binary, and on the real GPU driver.

use std::path::Path;

use fwdcheck_core::config::Config;
use fwdcheck_core::{OffloadModel, Scenario, words};
use fwdcheck_fuzz::fidelity::compare_launches;
use fwdcheck_fuzz::generate::ProgramBuild;
use fwdcheck_rules::wanted::Wanted;
use fwdcheck_toolchain::real::running::{GpuDriver, KernelKind};
use fwdcheck_toolchain::{Release, Settings, Toolchain};
use predicates::str::contains;
use rstest::rstest;
use serde_json::Value;

use crate::support::{Json, Printed, icpx, piped, records, tool};

const TWO_TARGETS: &str = "-fsycl-targets=intel_gpu_pvc,intel_gpu_acm_g10";
const WITHOUT_IR: &str = "-fsycl-targets=spir64_gen,spir64 -Xsycl-target-backend=spir64_gen '-device bmg-g21 -exclude_ir'";
const AUTO: &str = "-ze-intel-enable-auto-large-GRF-mode";

/// Flags; a GPU; and the outcome of a plain kernel, with an option that is then in effect.
const MEASURED: [(&str, &str, &str, &str); 13] = [
    (
        "--offload-new-driver -fsycl-targets=intel_gpu_pvc,intel_gpu_acm_g10",
        "acm-g10",
        "compiles",
        AUTO,
    ),
    (TWO_TARGETS, "acm-g10", "ready", ""),
    (
        "-fsycl-targets=intel_gpu_pvc,spir64_gen -Xsycl-target-backend=spir64_gen '-device dg2'",
        "pvc",
        "compiles",
        "",
    ),
    (WITHOUT_IR, "pvc", "fails", ""),
    (WITHOUT_IR, "bmg-g21", "ready", ""),
    (
        "-fsycl-targets=spir64_gen -Xs '-device dg1 -options -DAOT'",
        "pvc",
        "compiles",
        "-DAOT",
    ),
    (
        "-fsycl-targets=spir64_gen -Xs '-device bmg-g21'",
        "bmg-g31",
        "ready",
        "",
    ),
    (
        "-fsycl-targets=spir64_gen -Xs '-device bmg-g21'",
        "lnl-m",
        "ready",
        "",
    ),
    (
        "-fsycl-targets=spir64_gen -Xs '-device bmg-g21,dg1'",
        "lnl-m",
        "compiles",
        "",
    ),
    (
        "-fsycl-targets=spir64_gen -Xs '-device bmg,dg1'",
        "lnl-m",
        "ready",
        "",
    ),
    ("-fsycl-targets=intel_gpu_acm_g10", "acm-g11", "fails", ""),
    (
        "-Xs '-device pvc -options -DX'",
        "acm-g10",
        "compiles",
        "-DX",
    ),
    (
        "-ftarget-register-alloc-mode=pvc:large",
        "pvc",
        "compiles",
        "-ze-opt-large-register-file",
    ),
];

fn answer(command: &str, on: &str, flags: &str) -> Value {
    let on = match on {
        "" => String::new(),
        gpu => format!("--on '{gpu}'"),
    };
    records(&format!("{command} {on} -- \"icpx -fsycl {flags} a.cpp\"")).remove(0)
}

#[test]
fn the_flags_foretell_what_was_measured() {
    for (flags, gpu, outcome, option) in MEASURED {
        let run = &answer("check", gpu, flags)["runs"][0];
        assert_eq!([&run["gpu"], &run["outcome"]], [gpu, outcome], "{flags}");
        assert!(
            run["options"].as_str().unwrap_or_default().contains(option),
            "{flags}: {run}"
        );
    }
}

#[rstest]
#[case("A770")]
#[case("Max 1550")]
#[case("0x0bd5")]
#[case("xe-pvc")]
fn a_gpu_goes_by_any_of_its_names(#[case] name: &str) {
    let run = &answer("check", name, TWO_TARGETS)["runs"][0];
    assert_eq!(
        [&run["gpu"], &run["outcome"], &run["driver"]],
        [name, "ready", "26.27"]
    );
}

#[test]
fn a_gpu_that_is_handed_another_image_is_an_error_at_its_first_bad_hop() {
    let finding = &answer("check", "", MEASURED[0].0)["findings"][0];
    assert_eq!(
        [&finding["rule"], &finding["device"], &finding["hop"]],
        ["wrong-image", "acm-g10", "post-link"]
    );
    assert_eq!(finding["quirks"][0], "wrapper-tells-post-link-nothing");
    let diff = answer("diff", "", TWO_TARGETS);
    assert_eq!(
        [&diff["verdict"], &diff["changes"][0]["kind"]],
        ["changed", "gpu-compiles"]
    );
}

#[test]
fn a_gpu_that_the_flags_do_not_name_counts_if_it_now_fails() {
    let flags = "-fsycl-targets=intel_gpu_bmg_g21,spir64 -Xsycl-target-backend=intel_gpu_bmg_g21 -exclude_ir";
    assert_eq!(answer("diff", "", flags)["changes"][0]["kind"], "gpu-fails");
}

#[test]
fn audit_offers_a_fix_that_the_gpu_is_handed() {
    let audit = |log| piped("audit - --format json --expect-device A770,pvc", log).record();
    let fix = &audit(format!("icpx -fsycl {TWO_TARGETS} a.cpp -o app"))["rewrite"];
    let steps: Vec<Vec<String>> = serde_json::from_value(fix["steps"].clone()).unwrap();
    let in_the_new_model = Scenario::new("", steps).in_model(OffloadModel::New);
    let fixed = audit(in_the_new_model.shell_line("icpx"));
    for run in fixed["today"]["runs"].items() {
        assert_eq!(run["outcome"], "ready", "{fixed}");
    }
}

#[test]
fn audit_holds_a_build_to_its_expected_devices() {
    let log = "icpx -fsycl -fsycl-targets=intel_gpu_dg1 a.cpp";
    piped("audit - --expect-device B580", log)
        .code(1)
        .stdout(contains("error[device-missing]"));
}

/// The outcomes of `kernel` on `gpu`, which the real driver and each foretelling must share.
fn launched(flags: &str, kernels: &[KernelKind], gpu: &str, kernel: &str) -> (String, String) {
    let real = Toolchain::resolve(&icpx(), &Settings::default(), Config::NONE).unwrap();
    let (real, model) = (real.real().unwrap(), Release::OneApi2025_3.into());
    let driver = GpuDriver::open(Path::new(&tool("FWDCHECK_GPU_DRIVER")), None).unwrap();
    let step = words::split_gnu(&format!("-fsycl {flags} a.cpp -o app"));
    let build = ProgramBuild {
        scenario: Scenario::new("", [step]),
        kernels: kernels.to_vec(),
    };
    let gpu = Wanted::parse_list(gpu).unwrap()[0].gpu().unwrap();
    let compared = compare_launches(&build, real, &model, &driver, &[gpu]);
    let all = compared.unwrap().unwrap();
    assert!(
        all.iter()
            .all(|it| it.is_right() && it.has_real_options() != Some(false)),
        "{flags}: {all:#?}"
    );
    let it = all.into_iter().find(|it| it.kernel == kernel).unwrap();
    (it.real_outcome.to_string(), it.real_detail)
}

#[rstest]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and the GPU driver in FWDCHECK_GPU_DRIVER"]
fn the_real_driver_does_as_was_measured(#[values(0, 2, 3, 5, 7, 8, 9, 10, 11)] row: usize) {
    let (flags, gpu, outcome, option) = MEASURED[row];
    let (real, options) = launched(flags, &[], gpu, "Plain0");
    assert_eq!(real, outcome);
    assert!(options.contains(option), "{options}");
}

#[rstest]
#[case::unsplit(
    "-fsycl-targets=intel_gpu_acm_g10 -fsycl-device-code-split=off",
    KernelKind::Fp64,
    "Plain0"
)]
#[case::removed(
    "-fsycl-targets=spir64_gen -Xs '-device acm-g10 -options -cl-poison-unsupported-fp64-kernels'",
    KernelKind::Fp64,
    "Fp640"
)]
#[case::esimd_in_the_new_model(
    "--offload-new-driver -fsycl-targets=intel_gpu_acm_g10",
    KernelKind::Esimd,
    "Esimd0"
)]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and the GPU driver in FWDCHECK_GPU_DRIVER"]
fn a_kernel_with_special_needs_fails(
    #[case] flags: &str,
    #[case] kind: KernelKind,
    #[case] kernel: &str,
) {
    assert_eq!(launched(flags, &[kind], "acm-g10", kernel).0, "fails");
}
