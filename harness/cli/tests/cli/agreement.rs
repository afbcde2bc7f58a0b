//! One question has one answer: the commands agree on generated builds of several steps.

use std::collections::BTreeSet;

use fwdcheck_core::{OffloadModel, Scenario, words};
use fwdcheck_fuzz::generate::WholeBuild;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::audit::whole_builds;
use crate::inspect::real_tools::{build, kernels_apart, workshop};
use crate::support::{Json, Printed, Project};

const ON: &str = "--on 'A770,Max 1550,B580,dg1'";

/// `command` on each build's log as one pasted line, with `flags` after each `-fsycl`.
fn batch(builds: &[WholeBuild], command: &str, flags: &str) -> Vec<Value> {
    let scenario = |it: &WholeBuild| {
        let line = it.log().trim().replace('\n', " && ");
        let line = line.replace("-fsycl ", &format!("-fsycl {flags} "));
        format!("{}\n", json!({"id": it.scenario.id, "steps": [[line]]}))
    };
    let batch: String = builds.iter().map(scenario).collect();
    let line = format!("{command} --format json --scenarios -");
    Project::spaced().piped(&line, batch).records()
}

fn outcomes(runs: &Value) -> Vec<[&Value; 3]> {
    runs.items()
        .iter()
        .map(|it| [&it["gpu"], &it["outcome"], &it["options"]])
        .collect()
}

#[test]
fn audit_diff_and_check_agree() {
    let builds = Vec::from_iter(whole_builds(19, 120));
    let diffs = batch(&builds, &format!("diff {ON}"), "");
    let [old, new] =
        ["", "--offload-new-driver"].map(|it| batch(&builds, &format!("check {ON}"), it));
    let verdicts: BTreeSet<_> = diffs.iter().map(|it| it["verdict"].text()).collect();
    assert!(
        verdicts.is_superset(&["same", "changed", "fails"].into()),
        "{verdicts:?}"
    );

    let audit = format!("audit - --format json {ON}");
    builds.par_iter().enumerate().for_each(|(index, build)| {
        let (log, verdict) = (build.log(), diffs[index]["verdict"].text());
        let targets = Project::spaced().piped(&audit, &*log).records();
        let app = targets.iter().find(|it| it["id"] == "app").unwrap();
        assert_eq!(app["verdict"], verdict, "{log}");
        assert_eq!(
            outcomes(&app["today"]["runs"]),
            outcomes(&old[index]["runs"]),
            "{log}"
        );

        let builds = [&old, &new].map(|it| it[index]["runs"][0]["why"] != "it does not build");
        assert_eq!(app["today"]["builds"], builds[0], "{log}");
        match verdict {
            "fails" => assert_eq!(builds, [true, false], "{log}"),
            "old-fails" => assert_eq!(builds, [false, true], "{log}"),
            "both-fail" => assert_eq!(builds, [false, false], "{log}"),
            _ => assert_eq!(builds, [true, true], "{log}"),
        }
        let [before, after] = [&old, &new]
            .map(|it| Vec::from_iter(outcomes(&it[index]["runs"]).into_iter().map(|it| it[1])));
        let is_worse = |(before, after): (&&Value, &&Value)| {
            before != after && (**before == "ready" || **after == "fails")
        };
        assert!(
            verdict != "same" || !before.iter().zip(&after).any(is_worse),
            "{log}"
        );
    });
}

fn really_built(scenario: &Scenario, model: OffloadModel) -> Project {
    let [a, b] = kernels_apart();
    let folder = workshop(&a.replace("int main", "__attribute__((weak)) int main"));
    folder.write("b.cpp", b);
    folder.write("main.cpp", "void b(float *); int main() { b(0); }");
    for step in &scenario.forced_into(model).steps {
        let line = words::join_shell(step);
        if step.archive().is_some() {
            folder.execute("ar", &words::join_shell(&step[1..]));
        } else if step.iter().any(|it| it == "-c") {
            build(&folder, &format!("-w {line}"));
        } else {
            build(&folder, &format!("-w {line} -Wl,-u,_Z1bPf"));
        }
    }
    folder
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn inspect_agrees_on_what_is_really_built() {
    let builds = Vec::from_iter(whole_builds(19, 30));
    let diffs = batch(&builds, "diff", "");
    let is_plain = |it: &WholeBuild| {
        !["-fsycl-link", "x86_64", "host-compiler"]
            .iter()
            .any(|flag| it.log().contains(flag))
    };
    for verdict in ["same", "changed"] {
        let sample = Vec::from_iter(
            builds
                .iter()
                .zip(&diffs)
                .filter(|(build, diff)| diff["verdict"] == verdict && is_plain(build))
                .take(4),
        );
        assert_eq!(sample.len(), 4);
        sample.par_iter().for_each(|(build, _)| {
            let [old, new] =
                [OffloadModel::Old, OffloadModel::New].map(|it| really_built(&build.scenario, it));
            let compared = &old.records(&format!("inspect app --against {:?}", new.path("app")))[0];
            assert_eq!(compared["verdict"], verdict, "{}{compared}", build.log());
        });
    }
}
