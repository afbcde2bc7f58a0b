//! Compilers that change under the gate, played by our own tools behind a script.

use std::fs;

use assert_cmd::assert::Assert;
use fwdcheck_core::words::split_gnu;
use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::json;

use crate::support::{Printed, Project, command, icpx, tool};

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
        let install = format!("driver --toolchain {release} --install bin");
        project.fwdcheck(&install).success();
        project.launch_with("");
        project
    }

    pub fn script(&self, path: &str, text: &str) {
        self.write_program(path, &format!("#!/bin/bash\nset -o pipefail\n{text}\n"));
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

    fn batch(&self, command: &str, lines: &[&str]) -> Assert {
        let line = |it: &&str| format!("{}\n", json!({"id": it, "steps": [split_gnu(it)]}));
        let batch: String = lines.iter().map(line).collect();
        self.write("batch.jsonl", batch);
        self.fwdcheck(&format!(
            "{command} --toolchain ./cxx --scenarios batch.jsonl"
        ))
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
        .fwdcheck("trace --toolchain ./cxx -- -fsycl -fsycl-targets=intel_gpu_dg1 a.cpp")
        .success()
        .stdout(contains("dg1").and(contains("ocloc")));
}

#[rstest]
#[case::refuses_xs(|it: &Project| it.launch_with(REFUSES_XS), "unknown argument")]
#[case::wants_libdevice(|it: &Project| it.launch_with(WANTS_LIBDEVICE), "the command fails")]
#[case::loses_its_wrapper(
    |it: &Project| it.remove("bin/clang-linker-wrapper"),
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
    project.fwdcheck(&format!("triage {GATE}")).code(1);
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
    let traces = run.records();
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
    project.remove("bin/clang-linker-wrapper");
    let run = project.batch(&format!("{command} --format json"), &lines);
    let record = run.code(status).record();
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
    let run = Project::new().fwdcheck(&format!("{command} -- -fsycl -Xs -DA -c a.cpp"));
    run.code(status)
        .stdout(contains("not judged: no step runs a backend"));
}

#[rstest]
fn the_configuration_in_use_is_named(#[values("run", "triage")] command: &str) {
    let project = Project::with_compiler("reference");
    project.write("c.toml", "flags = [\"-fPIC\"]");
    let run = project.fwdcheck(&format!(
        "{command} cases --toolchain ./cxx --config-file c.toml"
    ));
    run.stdout(contains("with c.toml"));
}

#[test]
fn fuzzing_fails_if_it_cannot_see_an_offload_model() {
    let project = Project::with_compiler("reference");
    project.remove("bin/clang-linker-wrapper");
    let line = "fuzz --toolchain ./cxx --core --cases 12";
    let fuzz = |flags| project.fwdcheck(&format!("{line} {flags}"));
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
    project.remove("bin/clang-offload-bundler");
    let fuzz = |flag| {
        let line = format!("fuzz --toolchain ./cxx --core --cases 12 {flag} known");
        project.fwdcheck(&line).success()
    };
    fuzz("--write-baseline");
    let known = project.read("known");
    assert!(
        known.contains(r#""subject":"clang-offload-bundler""#),
        "{known}"
    );
    project.write("known", known.replace("is not installed", "is missing"));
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
    let diff = project.batch("diff --format json", &[SPLIT_WHEN_NEW]);
    assert_eq!(diff.code(1).record()["verdict"], by_diff);
    project.write("build.log", format!("icpx {SPLIT_WHEN_NEW}"));
    let audit = project.fwdcheck("audit --format json --toolchain ./cxx build.log");
    assert_eq!(audit.code(1).record()["verdict"], by_audit);
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn diff_overrides_the_model_of_a_configuration_file() {
    let project = Project::with(&[("new.cfg", "--offload-new-driver")]);
    let diff = format!("diff --no-cache --toolchain {}", icpx());
    command(&format!("{diff} -- {SPLIT_WHEN_NEW}"))
        .env("ICPXCFG", project.path("new.cfg"))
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
        let flags = format!("--toolchain ./cxx --update --shard {shard}/2");
        project.save(&format!("{shard}.jsonl"), &flags).success();
    };
    let merge = || project.fwdcheck("merge 1.jsonl 2.jsonl");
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
    let project = Project::new();
    let ocloc = tool("FWDCHECK_OCLOC");
    let site = project.path("site");
    let call = format!(
        ". '{}'\nexec '{ocloc}' \"${{@/#dg1/$DEVICE}}\"",
        site.display()
    );
    project.script("ocloc", &call);
    let flags = "-fsycl a.cpp -fsycl-targets=intel_gpu_dg1 -Xs '-options -DA'";
    let check = format!("check --toolchain reference --ocloc ./ocloc -- {flags}");
    for (device, status) in [("dg1", 0), ("nope", 1)] {
        project.write("site", format!("DEVICE={device}"));
        project.fwdcheck(&check).code(status);
    }
}

#[rstest]
#[case("-Xdevice-post-link --out-dir=OUT")]
#[case("-Xlinker -sycl-dump-device-code=OUT")]
#[case("-Xspirv-translator -o=OUT/x")]
#[ignore = "needs DPC++ 2025.3"]
fn no_tool_gets_a_path_outside_the_scratch_folder(#[case] flags: &str) {
    let project = Project::new();
    let icpx = icpx();
    let flags = flags.replace("OUT", project.root().to_str().unwrap());
    let line =
        format!("check --no-cache --toolchain {icpx} -- -fsycl --offload-new-driver a.cpp {flags}");
    project
        .fwdcheck(&line)
        .code(2)
        .stdout(contains("outside the scratch folder"));
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 0);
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
    let own = "-Xsycl-target-backend=intel_gpu_rkl '-options -DRKL'";
    let check = format!("check --toolchain ./cxx -- {flags} {own}");
    let way = contains("--ocloc-arg: -options -DRKL");
    project.fwdcheck(&check).code(1).stdout(way);
}
