//! Rewrites on the model of 2025.3. `real_tools` runs the same flags on the real thing.

use super::*;

/// Commands that the new model changes or breaks, and a part of the rewrite that each should get.
pub const MENDABLE: &[(&str, &str)] = &[
    (
        "icpx -fsycl -fsycl-targets=spir64_gen -c a.cpp && icpx -fsycl -fsycl-targets=spir64_gen -Xsycl-target-backend '-device pvc' a.o",
        "'-device pvc' -c",
    ),
    (
        "icpx -fsycl -fsycl-targets=intel_gpu_pvc -c a.cpp && icpx -fsycl -fsycl-targets=intel_gpu_pvc -ftarget-register-alloc-mode=pvc:large a.o",
        "pvc:large --end-no-unused-arguments -c",
    ),
    (
        "icpx -fsycl -fsycl-targets=intel_gpu_dg1 -Xs \"-options '-DA -DB'\" a.cpp",
        "-options -DA -options -DB",
    ),
    (
        "icpx -fsycl -fsycl-targets=spir64_gen -Xs '-device pvc,dg1' a.cpp",
        "-device_options pvc",
    ),
    (
        "icpx -fsycl -fsycl-targets=intel_gpu_dg1,intel_gpu_pvc -Xsycl-target-backend=intel_gpu_dg1 '-options -DA' a.cpp",
        "-device_options dg1 -DA",
    ),
    (
        "icpx -fsycl -fsycl-targets=intel_gpu_dg1 -O0 -g a.cpp",
        "-options -cl-opt-disable",
    ),
    (
        "icpx -fsycl -fsycl-targets=intel_gpu_bmg_g31 a.cpp",
        "-device bmg-g31",
    ),
    (
        "icpx -fsycl -fsycl-targets=spir64_gen -ftarget-compile-fast -Xs \"-device dg1 -options '-igc_opts A=1'\" a.cpp",
        "-options -igc_opts -options A=1",
    ),
    (
        "icpx -fsycl -fsycl-targets=spir64_gen-unknown-unknown-sycldevice -Xs '-device dg1' a.cpp",
        "-fsycl-targets=spir64_gen ",
    ),
];

#[test]
fn a_rewrite_is_the_same_in_both_models() {
    for (log, part) in MENDABLE {
        let targets = audit_log(*log);
        let rewrite = &targets[0]["rewrite"];
        let shell = rewrite["shell"]
            .as_str()
            .unwrap_or_else(|| panic!("no rewrite for {log}"));
        assert!(shell.contains(part), "{log}\nbecame\n{shell}");
        assert_eq!(
            verdicts(&audit_log(log_of(&rewrite["steps"]))),
            "a.out=same"
        );
        assert_eq!(verdicts(&audit_log(shell)), "a.out=same", "{shell}");
    }
}

#[test]
fn says_where_there_is_none() {
    let targets = audit_log("icpx -fsycl -Xs -DA a.cpp");
    assert_eq!(verdicts(&targets), "a.out=changed");
    assert!(targets[0].get("rewrite").is_none() && targets[0].get("partial_rewrite").is_none());
    assert!(targets[0]["no_rewrite"].text().contains("JIT"));
}

#[test]
fn beside_a_jit_image_the_gpus_are_still_mended() {
    let targets = audit_log(
        "icpx -fsycl -fsycl-targets=spir64,intel_gpu_dg1 -Xsycl-target-backend=intel_gpu_dg1 \"-options '-DA -DB'\" a.cpp",
    );
    assert_eq!(verdicts(&targets), "a.out=fails");
    assert!(targets[0].get("rewrite").is_none());
    let partial = &targets[0]["partial_rewrite"];
    assert!(strings(&partial["caveats"])[0].contains("JIT"));
    assert_eq!(
        verdicts(&audit_log(log_of(&partial["steps"]))),
        "a.out=changed"
    );
}
