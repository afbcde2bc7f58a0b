//! A fix is the user's own commands, changed.

use fwdcheck_fuzz::generate::Sample;
use rayon::prelude::*;

use super::*;
use crate::inspect::real_tools::{SOURCE, tool, workshop};

/// Each has a fault today or in the new offload model.
const FAULTY: [&str; 9] = [
    r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs \"-device pvc\" a.cpp OWN"#,
    "icpx -fsycl -fsycl-targets=spir64_gen -Xs -device pvc,dg2 a.cpp OWN",
    "icpx -fsycl -fsycl-targets=spir64_gen -Xs '-device B580' a.cpp OWN",
    "icpx -fsycl -Xs '-device pvc' a.cpp OWN",
    "icpx -fsycl -Xsycl-target-backend --offload-arch=bmg_g21 a.cpp OWN",
    "icpx -fsycl -fsycl-targets=intel_gpu_dg1 -Xs '-options -ze-opt-large-register-fiel' a.cpp OWN",
    "icpx -fsycl -fsycl-targets=intel_gpu_pvc -g -O0 a.cpp OWN",
    "icpx -fsycl -fsycl-targets=intel_gpu_pvc,intel_gpu_acm_g10 -Xsycl-target-backend=intel_gpu_pvc '-options -ze-opt-large-register-file' a.cpp OWN",
    "icpx -fsycl -fsycl-targets=intel_gpu_dg1 -c a.cpp -o a.o\nar rcs liba.a a.o\nicpx -fsycl -fsycl-targets=intel_gpu_dg1 -L. -la OWN",
];
const OWN: &str = r#"-I 'my headers' '-DNAME="a b"' -lm -o app"#;

fn fix_of(log: &str) -> String {
    let targets = audit_log(log);
    targets[0]["rewrite"]["shell"]
        .as_str()
        .unwrap_or_else(|| panic!("no fix for {log}"))
        .to_owned()
}

fn rules_today(targets: &[Value]) -> Vec<&Value> {
    targets
        .iter()
        .flat_map(|it| it["today"]["findings"].as_array().unwrap())
        .map(|it| &it["rule"])
        .collect()
}

#[test]
fn a_fix_keeps_the_users_words_and_audits_clean() {
    for log in FAULTY {
        let fix = fix_of(&log.replace("OWN", OWN));
        assert!(
            [
                "a.cpp",
                "'my headers'",
                r#"'-DNAME="a b"'"#,
                "-lm",
                "-o app"
            ]
            .iter()
            .all(|it| fix.contains(it)),
            "{fix}"
        );
        let again = audit_log(fix.clone());
        assert_eq!(
            (&*verdicts(&again), rules_today(&again)),
            ("app=same", vec![]),
            "{fix}"
        );
    }
}

#[test]
fn the_audit_of_a_generated_builds_fix_is_clean() {
    let builds = Vec::from_iter(
        Sample {
            seed: 22,
            ..Sample::default()
        }
        .whole_builds(120),
    );
    let is_mended = |log: String| {
        let before = audit_log(log.clone());
        let Some(fix) =
            before.iter().find(|it| it["id"] == "app").unwrap()["rewrite"]["shell"].as_str()
        else {
            return false;
        };
        let after = audit_log(fix);
        assert!(
            after.iter().all(|it| it["verdict"] == "same"),
            "{log}\nbecame\n{fix}"
        );
        assert!(
            rules_today(&after)
                .iter()
                .all(|it| rules_today(&before).contains(it)),
            "{log}\nbecame\n{fix}"
        );
        let errors = after
            .iter()
            .flat_map(|it| [&it["findings"], &it["today"]["findings"]])
            .flat_map(|it| it.as_array().unwrap());
        assert_eq!(
            errors.filter(|it| it["severity"] == "error").count(),
            0,
            "{log}\nbecame\n{fix}"
        );
        true
    };
    let mended = builds.par_iter().filter(|it| is_mended(it.log())).count();
    assert!(mended > 25, "{mended}");
}

#[test]
fn a_page_leaves_out_commands_that_may_hold_a_secret() {
    let project =
        crate::run::Project::with(&[("b.log", &FAULTY[3].replace("OWN", "-DAPI_TOKEN=hunter2"))]);
    project
        .command("audit b.log --html p.html")
        .code(1)
        .stdout(predicates::str::contains("hunter2"));
    assert!(
        !project.read("p.html").contains("hunter2")
            && project.read("p.html").contains("spir64_gen")
    );
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn a_fix_runs_as_printed_and_gives_one_program_in_both_offload_models() {
    FAULTY.par_iter().for_each(|log| {
        let fix = fix_of(&log.replace("OWN", OWN));
        let [old, new] = ["", "--offload-new-driver"].map(|model| {
            let folder = workshop(SOURCE, "FWDCHECK_OCLOC");
            folder.write(
                "fix.sh",
                format!("icpx() {{ command icpx {model} \"$@\"; }}\n{fix}\n"),
            );
            let path = [
                folder.path().join("bin"),
                tool("FWDCHECK_ICPX").with_file_name(""),
            ]
            .map(|it| it.display().to_string())
            .join(":");
            folder.run(
                "env",
                &[
                    &format!("PATH={path}:{}", std::env::var("PATH").unwrap()),
                    "sh",
                    "-e",
                    "fix.sh",
                ],
            );
            folder
        });
        fwdcheck()
            .current_dir(old.path())
            .args(["inspect", "app"])
            .assert()
            .success()
            .stdout(predicates::str::contains("no findings"));
        fwdcheck()
            .arg("inspect")
            .arg(old.path().join("app"))
            .arg("--against")
            .arg(new.path().join("app"))
            .assert()
            .success();
    });
}
