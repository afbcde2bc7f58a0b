//! The basics of OpenMP offload.

use super::*;
use crate::support::icpx;

/// Flags, and the first finding.
const LINES: [(&str, &str); 10] = [
    (
        "-fiopenmp -fopenmp-targets=spir64_gen -Xopenmp-target-backend '-device pvc'",
        "not-judged",
    ),
    (
        "-fiopenmp -fopenmp-targets=spir64_gen -Xs '-device pvc'",
        "not-judged",
    ),
    (
        "-fiopenmp -fopenmp-targets=spir64_gen -Xs '-device pvc' -c",
        "ineffective",
    ),
    (
        "-fiopenmp -fopenmp-targets=spir64_gen -Xsycl-target-backend '-device pvc'",
        "no-device",
    ),
    ("-fiopenmp -fopenmp-targets=spir64_gen", "no-device"),
    (
        "-fiopenmp -fopenmp-targets=spir64 -Xs '-device pvc'",
        "device-without-aot",
    ),
    (
        "-fopenmp-targets=spir64_gen -Xs '-device pvc'",
        "driver-refuses",
    ),
    (
        "-fopenmp -fopenmp-targets=spir64_gen -Xs '-device pvc'",
        "driver-refuses",
    ),
    (
        "-fiopenmp -fopenmp-targets=spir64_gen,spir64 -Xopenmp-target-backend '-device pvc'",
        "driver-refuses",
    ),
    ("-fiopenmp -fopenmp-targets=intel_gpu_pvc", "unknown-target"),
];

#[test]
fn the_target_the_device_and_the_step_are_judged_and_the_rest_never_passes() {
    for (flags, rule) in LINES {
        let target = &audit_log(format!("icpx {flags} k.cpp"))[0];
        assert_eq!(target["today"]["findings"][0]["rule"], rule, "{flags}");
        assert_eq!(target["verdict"], "unresolved");
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn the_real_driver_does_as_is_said() {
    let folder = folder_with(&[("k.cpp", "")]);
    for (flags, rule) in LINES {
        let mut driver = folder.program(icpx(), &format!("{flags} -### k.cpp"));
        let jobs = String::from_utf8(driver.output().unwrap().stderr).unwrap();
        let is_refused = jobs.contains("icpx: error: ");
        assert_eq!(
            is_refused,
            ["driver-refuses", "unknown-target"].contains(&rule),
            "{flags}"
        );
        let builds_pvc = jobs
            .lines()
            .any(|it| it.contains("ocloc") && it.contains(r#""-device" "pvc""#));
        assert_eq!(builds_pvc && !is_refused, rule == "not-judged", "{flags}");
    }
}
