//! A fix is the user's own commands, changed.

use predicates::str::contains;
use rayon::prelude::*;

use super::*;
use crate::inspect::real_tools::{SOURCE, workshop};
use crate::support::{fwdcheck, icpx, search_path};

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
    let fix = &audit_log(log)[0]["rewrite"]["shell"];
    assert!(fix.is_string(), "no fix for {log}");
    fix.text().to_owned()
}

fn rules_today(targets: &[Value]) -> Vec<&Value> {
    findings_today(targets).map(|it| &it["rule"]).collect()
}

#[test]
fn a_fix_keeps_the_users_words_and_audits_clean() {
    for log in FAULTY {
        let fix = fix_of(&log.replace("OWN", OWN));
        for own in [
            "a.cpp",
            "'my headers'",
            r#"'-DNAME="a b"'"#,
            "-lm",
            "-o app",
        ] {
            assert!(fix.contains(own), "{fix}");
        }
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
    let builds = Vec::from_iter(whole_builds(22, 120));
    let is_mended = |log: String| {
        let before = audit_log(log.clone());
        let app = before.iter().find(|it| it["id"] == "app").unwrap();
        let Some(fix) = app["rewrite"]["shell"].as_str() else {
            return false;
        };
        let (after, story) = (audit_log(fix), format!("{log}\nbecame\n{fix}"));
        assert!(after.iter().all(|it| it["verdict"] == "same"), "{story}");
        for rule in rules_today(&after) {
            assert!(rules_today(&before).contains(&rule), "{story}");
        }
        let in_the_new_model = after.iter().flat_map(|it| it["findings"].items());
        for finding in in_the_new_model.chain(findings_today(&after)) {
            assert_ne!(finding["severity"], "error", "{story}");
        }
        true
    };
    let mended = builds.par_iter().filter(|it| is_mended(it.log())).count();
    assert!(mended > 25, "{mended}");
}

#[test]
fn a_page_leaves_out_commands_that_may_hold_a_secret() {
    let project = Project::with(&[("b.log", &FAULTY[3].replace("OWN", "-DAPI_TOKEN=hunter2"))]);
    project
        .fwdcheck("audit b.log --html p.html")
        .code(1)
        .stdout(contains("hunter2"));
    let page = project.read("p.html");
    assert!(!page.contains("hunter2") && page.contains("spir64_gen"));
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn a_fix_runs_as_printed_and_gives_one_program_in_both_offload_models() {
    FAULTY.par_iter().for_each(|log| {
        let fix = fix_of(&log.replace("OWN", OWN));
        let [old, new] = ["", "--offload-new-driver"].map(|model| {
            let folder = workshop(SOURCE);
            let script = format!("icpx() {{ command icpx {model} \"$@\"; }}\n{fix}\n");
            folder.write("fix.sh", script);
            let path = search_path(&[folder.path("bin/ocloc"), icpx().into()]);
            let mut shell = folder.program("sh", "-e fix.sh");
            shell.env("PATH", path).assert().success();
            folder
        });
        old.fwdcheck("inspect app")
            .success()
            .stdout(contains("no findings"));
        let [old, new] = [&old, &new].map(|it| it.path("app"));
        fwdcheck(&format!("inspect {old:?} --against {new:?}")).success();
    });
}
