//! One question has one answer: the commands agree on generated builds of several steps.

use fwdcheck_core::{OffloadModel, Scenario, words};
use fwdcheck_fuzz::generate::{Sample, WholeBuild};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::inspect::fixture::Folder;
use crate::inspect::real_tools::{SOURCE, build, tool, workshop};
use crate::{fwdcheck, json_lines};

const ON: [&str; 2] = ["--on", "A770,Max 1550,B580,dg1"];

fn builds(seed: u64, count: u64) -> Vec<WholeBuild> {
    Sample {
        seed,
        ..Sample::default()
    }
    .whole_builds(count)
    .collect()
}

fn answers(folder: &Folder, args: &[&str], input: String) -> Vec<Value> {
    let mut command = fwdcheck();
    command
        .current_dir(folder.path())
        .args(args)
        .args(["--format", "json"]);
    json_lines(&command.write_stdin(input).output().unwrap().stdout)
}

/// `command` on each build's log as one pasted line, with `flags` after each `-fsycl`.
fn batch(builds: &[WholeBuild], command: &[&str], flags: &str) -> Vec<Value> {
    let line = |it: &WholeBuild| {
        it.log()
            .trim()
            .replace('\n', " && ")
            .replace("-fsycl ", &format!("-fsycl {flags} "))
    };
    let lines = builds
        .iter()
        .map(|it| format!("{}\n", json!({"id": it.scenario.id, "steps": [[line(it)]]})));
    answers(
        &Folder::new(),
        &[command, &["--scenarios", "-"]].concat(),
        lines.collect(),
    )
}

fn outcomes(runs: &Value) -> Vec<[&Value; 3]> {
    runs.as_array()
        .unwrap()
        .iter()
        .map(|it| [&it["gpu"], &it["outcome"], &it["options"]])
        .collect()
}

#[test]
fn audit_diff_and_check_agree() {
    let builds = builds(19, 120);
    let diffs = batch(&builds, &["diff", ON[0], ON[1]], "");
    let [old, new] =
        ["", "--offload-new-driver"].map(|it| batch(&builds, &["check", ON[0], ON[1]], it));
    let verdicts: std::collections::BTreeSet<_> = diffs
        .iter()
        .map(|it| it["verdict"].as_str().unwrap())
        .collect();
    assert!(
        verdicts.is_superset(&["same", "changed", "fails"].into()),
        "{verdicts:?}"
    );

    builds.par_iter().enumerate().for_each(|(index, build)| {
        let (log, verdict) = (build.log(), diffs[index]["verdict"].as_str().unwrap());
        let targets = answers(&Folder::new(), &["audit", "-", ON[0], ON[1]], log.clone());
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

fn really_built(scenario: &Scenario, model: OffloadModel) -> Folder {
    let folder = workshop(
        &SOURCE
            .replace("void b(", "// void b(")
            .replace("int main", "__attribute__((weak)) int main"),
        "FWDCHECK_OCLOC",
    );
    folder.write(
        "b.cpp",
        SOURCE
            .replace("void a(", "// void a(")
            .replace("int main() {}", ""),
    );
    folder.write("main.cpp", "void b(float *); int main() { b(0); }");
    let keeps_b = |step: &[String]| {
        if step.iter().any(|it| it == "-c") {
            ""
        } else {
            "-Wl,-u,_Z1bPf"
        }
    };
    for step in &scenario.forced_into(model).steps {
        match step.archive() {
            Some(_) => folder.run("ar", &Vec::from_iter(step[1..].iter().map(String::as_str))),
            None => build(
                &folder,
                &tool("FWDCHECK_ICPX"),
                &format!("-w {} {}", words::join_shell(step), keeps_b(step)),
            ),
        }
    }
    folder
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn inspect_agrees_on_what_is_really_built() {
    let builds = builds(19, 30);
    let diffs = batch(&builds, &["diff"], "");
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
            let other = new.path().join("app");
            let compared = answers(
                &old,
                &["inspect", "app", "--against", other.to_str().unwrap()],
                String::new(),
            );
            assert_eq!(
                compared[0]["verdict"],
                verdict,
                "{}{}",
                build.log(),
                compared[0]
            );
        });
    }
}
