//! Compilers that change under the gate, played by our own tools behind a script.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use super::{stdout, words};
use crate::json_lines;
use crate::run::Project;

pub const CASE: &str = "// MATRIX: TARGET = intel_gpu_dg1 spir64
// MATRIX: model = old new
// RUN: %clangxx -fsycl -fsycl-targets=%{TARGET} -Xs \"-options -DA\" %s | FileCheck %s
// CHECK: -DA
";
pub const GATE: &str = "--toolchain ./cxx --baseline known.jsonl";
const REFUSES_XS: &str =
    r#"case " $* " in *" -Xs"*) echo "clang++: error: unknown argument: '-Xs'" >&2; exit 1;; esac"#;
const WANTS_LIBDEVICE: &str = r#"case "$*" in *intel_gpu*|*nvidia*) echo "clang++: error: cannot find libdevice for sm_50" >&2; exit 1;; esac"#;

impl Project {
    /// [`CASE`], and `release` as the compiler `./cxx`.
    pub fn with_compiler(release: &str) -> Self {
        let project = Self::with(&[("cases/t/a.test", CASE)]);
        let install = ["driver", "--toolchain", release, "--install", "bin"];
        project.fwdcheck(&install).success();
        project.launch_with("");
        project
    }

    pub fn script(&self, path: &str, text: &str) {
        self.write(path, &format!("#!/bin/bash\nset -o pipefail\n{text}\n"));
        fs::set_permissions(self.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// Has `./cxx` run `prelude` before the driver.
    pub fn launch_with(&self, prelude: &str) {
        let driver = self.path("bin/clang++");
        self.script("cxx", &format!("{prelude}\n'{}' \"$@\"", driver.display()));
    }

    /// Sends all that a program prints through `sed`.
    pub fn reword(&self, program: &str, expression: &str) {
        let inner = self.path(&format!("{program}.inner"));
        fs::rename(self.path(program), &inner).unwrap();
        let call = format!("'{}' \"$@\" 2>&1 | sed '{expression}' >&2", inner.display());
        self.script(program, &call);
    }

    fn batch(&self, command: &str, lines: &[&str]) -> assert_cmd::assert::Assert {
        let line = |it: &&str| format!("{}\n", serde_json::json!({"id": it, "steps": [words(it)]}));
        self.write("batch.jsonl", &lines.iter().map(line).collect::<String>());
        self.fwdcheck(&words(&format!(
            "{command} --toolchain ./cxx --scenarios batch.jsonl"
        )))
    }
}

fn gated() -> Project {
    let project = Project::with_compiler("reference");
    project
        .run("--toolchain ./cxx --write-baseline known.jsonl")
        .success();
    project.run(GATE).success();
    project
}

#[test]
fn a_compiler_that_refuses_a_preloaded_library_is_still_traced() {
    let project = Project::with_compiler("reference");
    project.launch_with(
        r#"[ -z "$LD_PRELOAD" ] || { echo "ASan runtime does not come first; use LD_PRELOAD" >&2; exit 1; }"#,
    );
    project
        .fwdcheck(&words(
            "trace --toolchain ./cxx -- -fsycl -fsycl-targets=intel_gpu_dg1 a.cpp",
        ))
        .success()
        .stdout(contains("dg1").and(contains("ocloc")));
}

#[rstest]
#[case::refuses_xs(|it: &Project| it.launch_with(REFUSES_XS), "unknown argument")]
#[case::wants_libdevice(|it: &Project| it.launch_with(WANTS_LIBDEVICE), "the command fails")]
#[case::loses_its_wrapper(
    |it: &Project| fs::remove_file(it.path("bin/clang-linker-wrapper")).unwrap(),
    "no longer judged: "
)]
#[case::rewords_its_log(
    |it: &Project| it.reword("bin/clang-linker-wrapper", "s/offload-wrapper:/wrapping:/"),
    "no longer judged: this clang-linker-wrapper does not report"
)]
fn a_compiler_that_hides_is_red(#[case] change: fn(&Project), #[case] said: &str) {
    let project = gated();
    change(&project);
    project.run(GATE).code(1).stdout(contains(said));
    project.fwdcheck(&words(&format!("triage {GATE}"))).code(1);
}

#[test]
fn a_dpcpp_that_refuses_xs_is_not_taken_for_community_clang() {
    let project = Project::with_compiler("reference");
    project.launch_with(REFUSES_XS);
    project.reword("cxx", "s/.*clang version.*/clang version 22.0.0git/");
    let results = project.results("--toolchain ./cxx");
    assert_eq!(results.len(), 4);
    for result in results {
        assert_eq!(result["failures"][0]["kind"], "command", "{result}");
    }
}

#[test]
fn a_missing_sdk_excuses_only_its_vendors_targets() {
    let project = Project::with_compiler("reference");
    project.launch_with(WANTS_LIBDEVICE);
    let lines = [
        "-fsycl -fsycl-targets=intel_gpu_dg1 a.cpp",
        "-fsycl -fsycl-targets=spir64,nvidia_gpu_sm_80 a.cpp",
    ];
    let run = project.batch("trace --format json", &lines).code(2);
    let traces = json_lines(&run.get_output().stdout);
    assert_eq!(
        [&traces[0]["error_kind"], &traces[1]["error_kind"]],
        ["refused", "unsupported"]
    );
    run.stderr(contains("1 of 2 scenarios not judged"));
}

#[rstest]
#[case("check", 2)]
#[case("trace", 2)]
#[case("diff", 1)]
fn a_batch_that_judges_nothing_fails(#[case] command: &str, #[case] status: i32) {
    let project = Project::with_compiler("reference");
    let lines = ["-fsycl --offload-new-driver a.cpp"];
    project.batch(command, &lines).success();
    fs::remove_file(project.path("bin/clang-linker-wrapper")).unwrap();
    let run = project
        .batch(&format!("{command} --format json"), &lines)
        .code(status);
    let record = &json_lines(&run.get_output().stdout)[0];
    assert_eq!(record["not_judged"]["obstacle"], "unsupported");
    let counted = contains("1 of 1 scenarios not judged").and(contains("is not installed"));
    project.batch(command, &lines).code(status).stdout(counted);
}

#[test]
fn check_does_not_blame_sound_flags_for_a_refusal() {
    let project = Project::with_compiler("reference");
    project.launch_with(REFUSES_XS);
    let lines = [
        "-fsycl -Xs -DA a.cpp",
        "-fsycl -fsycl-targets=nope a.cpp",
        "-fsycl a.cpp",
    ];
    project.batch("check", &[lines[0], lines[2]]).code(2);
    let counted =
        contains("1 of 3 scenarios not judged").and(contains("not judged: the driver refuses"));
    project.batch("check", &lines).code(1).stdout(counted);
}

#[rstest]
#[case("check", 2)]
#[case("diff", 1)]
fn a_line_that_runs_no_backend_is_not_judged(#[case] command: &str, #[case] status: i32) {
    let run = Project::with(&[]).fwdcheck(&[command, "--", "-fsycl", "-Xs", "-DA", "-c", "a.cpp"]);
    run.code(status)
        .stdout(contains("not judged: no step runs a backend"));
}

#[test]
fn fuzzing_fails_if_it_cannot_see_an_offload_model() {
    let project = Project::with_compiler("reference");
    fs::remove_file(project.path("bin/clang-linker-wrapper")).unwrap();
    let fuzz = |flags| {
        project.fwdcheck(&words(&format!(
            "fuzz --toolchain ./cxx --core --cases 12 {flags}"
        )))
    };
    let said = contains("cases are not judged").and(contains("No failure").not());
    fuzz("")
        .code(2)
        .stdout(said)
        .stderr(contains("new offload model"));
    fuzz("--offload-model old").success();
}

#[test]
fn a_fuzz_baseline_knows_a_missing_program_by_its_name() {
    let project = Project::with_compiler("reference");
    fs::remove_file(project.path("bin/clang-offload-bundler")).unwrap();
    let fuzz = |flag| {
        let line = format!("fuzz --toolchain ./cxx --core --cases 12 {flag} known");
        project.fwdcheck(&words(&line)).success()
    };
    fuzz("--write-baseline");
    let known = fs::read_to_string(project.path("known")).unwrap();
    assert!(
        known.contains(r#""subject":"clang-offload-bundler""#),
        "{known}"
    );
    fs::write(
        project.path("known"),
        known.replace("is not installed", "is missing"),
    )
    .unwrap();
    fuzz("--baseline");
}

const SPLIT_WHEN_NEW: &str = "-fsycl -fsycl-targets=intel_gpu_dg1 -g -O0 a.cpp";

#[rstest]
#[case::by_default(r#"set -- --offload-new-driver "$@""#, "fails", "fails")]
#[case::whatever_is_asked(r#"set -- "$@" --offload-new-driver"#, "not-judged", "unresolved")]
fn the_new_model_is_never_compared_with_itself(
    #[case] prelude: &str,
    #[case] by_diff: &str,
    #[case] by_audit: &str,
) {
    let project = Project::with_compiler("oneapi-2025.3");
    let driver = project.path("bin/icpx");
    project.script("cxx", &format!("{prelude}\n'{}' \"$@\"", driver.display()));
    let verdict = |run: assert_cmd::assert::Assert| {
        json_lines(stdout(&run.code(1)).as_bytes())[0]["verdict"].clone()
    };
    assert_eq!(
        verdict(project.batch("diff --format json", &[SPLIT_WHEN_NEW])),
        by_diff
    );
    project.write("build.log", &format!("icpx {SPLIT_WHEN_NEW}"));
    let audit = project.fwdcheck(&words("audit --format json --toolchain ./cxx build.log"));
    assert_eq!(verdict(audit), by_audit);
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn diff_overrides_the_model_of_a_configuration_file() {
    let project = Project::with(&[("new.cfg", "--offload-new-driver")]);
    let icpx = std::env::var("FWDCHECK_ICPX").expect("FWDCHECK_ICPX names the compiler");
    crate::fwdcheck()
        .env("ICPXCFG", project.path("new.cfg"))
        .args(["diff", "--no-cache", "--toolchain", &icpx, "--"])
        .args(words(SPLIT_WHEN_NEW))
        .assert()
        .code(1)
        .stdout(contains("it builds only before the change"));
}

#[rstest]
#[case::another_version(|it: &Project| it.reword("cxx", "s/clang version/clang version 1/"), "1.jsonl is of")]
#[case::another_build(|it: &Project| it.launch_with("# rebuilt"), "different builds")]
fn shards_of_two_compilers_do_not_merge(#[case] change: fn(&Project), #[case] said: &str) {
    let project = Project::with_compiler("reference");
    project.edit(
        "cases/t/a.test",
        "// CHECK",
        "// MATRIX: N = 1 2 3\n// CHECK",
    );
    let save = |shard| {
        let run = project.run(&format!(
            "--toolchain ./cxx --update --shard {shard}/2 --format json"
        ));
        project.write(&format!("{shard}.jsonl"), &stdout(&run.success()));
    };
    let merge = || project.fwdcheck(&["merge", "1.jsonl", "2.jsonl"]);
    save(1);
    save(2);
    merge().success();
    change(&project);
    save(2);
    merge().code(2).stderr(contains(said));
}

#[test]
#[ignore = "needs ocloc 26.27"]
fn a_file_that_an_oclocs_launcher_reads_counts_at_once() {
    let project = Project::with(&[]);
    let ocloc = std::env::var("FWDCHECK_OCLOC").expect("FWDCHECK_OCLOC names the ocloc");
    let site = project.path("site");
    let call = format!(
        ". '{}'\nexec '{ocloc}' \"${{@/#dg1/$DEVICE}}\"",
        site.display()
    );
    project.script("ocloc", &call);
    let mut args = words("check --toolchain reference --ocloc ./ocloc -- -fsycl a.cpp");
    args.extend(["-fsycl-targets=intel_gpu_dg1", "-Xs", "-options -DA"]);
    for (device, status) in [("dg1", 0), ("nope", 1)] {
        project.write("site", &format!("DEVICE={device}"));
        project.fwdcheck(&args).code(status);
    }
}

#[rstest]
#[case("-Xdevice-post-link --out-dir=OUT")]
#[case("-Xlinker -sycl-dump-device-code=OUT")]
#[case("-Xspirv-translator -o=OUT/x")]
#[ignore = "needs DPC++ 2025.3"]
fn no_tool_gets_a_path_outside_the_scratch_folder(#[case] flags: &str) {
    let project = Project::with(&[]);
    let icpx = std::env::var("FWDCHECK_ICPX").expect("FWDCHECK_ICPX names the compiler");
    let flags = flags.replace("OUT", project.path("").to_str().unwrap());
    let line =
        format!("check --no-cache --toolchain {icpx} -- -fsycl --offload-new-driver a.cpp {flags}");
    project
        .fwdcheck(&words(&line))
        .code(2)
        .stdout(contains("outside the scratch folder"));
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 0);
}

#[test]
fn check_follows_options_through_a_renamed_wrapper_option() {
    let project = Project::with_compiler("oneapi-2025.3");
    project.reword("bin/icpx", "s/--gpu-tool-arg=/--ocloc-arg=/");
    project.script("cxx", "exec \"${0%/*}/bin/icpx\" \"$@\"");
    let wrapper = "bin/clang-linker-wrapper";
    let inner = project.path("inner/clang-linker-wrapper");
    fs::create_dir(inner.parent().unwrap()).unwrap();
    fs::rename(project.path(wrapper), &inner).unwrap();
    let call = format!(
        "'{}' \"${{@/--ocloc-arg=/--gpu-tool-arg=}}\"",
        inner.display()
    );
    project.script(wrapper, &call);
    let flags = "-fsycl --offload-new-driver -fsycl-targets=intel_gpu_dg1,intel_gpu_rkl a.o";
    let mut args = words("check --toolchain ./cxx --");
    args.extend(words(flags));
    args.extend(["-Xsycl-target-backend=intel_gpu_rkl", "-options -DRKL"]);
    let way = contains("--ocloc-arg: -options -DRKL");
    project.fwdcheck(&args).code(1).stdout(way);
}
