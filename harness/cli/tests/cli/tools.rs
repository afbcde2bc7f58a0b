//! The Rust driver, wrapper and post-link as programs, and the commands that describe fwdcheck.

use std::path::Path;

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use tempfile::tempdir;

use crate::{fwdcheck, json_lines};

const PVC_IMAGE: &str = "--image=triple=spir64_gen-unknown-unknown,arch=pvc";

fn compile(folder: &Path, object: &str, options: &str) {
    fwdcheck()
        .current_dir(folder)
        .args([
            "driver",
            "-fsycl",
            "--offload-new-driver",
            "-fsycl-targets=intel_gpu_dg1",
        ])
        .args(["-Xs", options, "-c", "a.cpp", "-o", object])
        .assert()
        .success();
}

#[test]
fn the_driver_prints_its_jobs_as_clang_does() {
    fwdcheck()
        .args([
            "driver",
            "-###",
            "-fsycl",
            "-fsycl-targets=intel_gpu_dg1",
            "-Xs",
            "-options '-DA -DB'",
            "a.cpp",
        ])
        .assert()
        .success()
        .stdout("")
        .stderr(contains(r#""-device" "dg1" "-options" "-DA -DB""#));
}

#[test]
fn the_driver_refuses_under_the_name_of_its_release() {
    fwdcheck()
        .args([
            "driver",
            "--toolchain",
            "oneapi-2025.3",
            "-###",
            "-fsycl",
            "-fsycl-targets=nope",
            "a.cpp",
        ])
        .assert()
        .code(1)
        .stderr(contains("icpx: error: SYCL target is invalid: 'nope'"));
}

#[test]
fn options_travel_from_the_driver_to_the_wrapper_in_an_object_on_disk() {
    let folder = tempdir().unwrap();
    compile(folder.path(), "a b.o", "-options '-DA=1,2 -DB'");
    fwdcheck()
        .current_dir(&folder)
        .args([
            "wrapper",
            "--dry-run",
            "--device-linker=sycl:spir64_gen=-q",
            "a b.o",
        ])
        .assert()
        .success()
        .stderr(contains(r#"-device dg1 -options "-DA=1,2 -DB" -q -output"#));
}

#[test]
fn images_of_one_target_must_agree() {
    let folder = tempdir().unwrap();
    compile(folder.path(), "a.o", "-DA");
    compile(folder.path(), "b.o", "-DB");
    fwdcheck()
        .current_dir(&folder)
        .args(["wrapper", "--dry-run", "a.o", "b.o"])
        .assert()
        .code(1)
        .stderr(contains(
            "must be identical for device images of the same target",
        ))
        .stderr(contains("Input[1]: compile_options: -DB, link_options: "));
}

#[rstest]
#[case("reference", false)]
#[case("upstream-joined", false)]
#[case("upstream-tokens", false)]
#[case("upstream-routed", false)]
#[case("oneapi-2025.3", true)]
fn tool_args_work_only_where_they_exist(#[case] toolchain: &str, #[case] exists: bool) {
    let run = fwdcheck()
        .args([
            "wrapper",
            "--toolchain",
            toolchain,
            "--dry-run",
            "--gpu-tool-arg=-q",
            PVC_IMAGE,
        ])
        .assert();
    if exists {
        run.success().stderr(contains("-device pvc -q "));
    } else {
        run.code(1)
            .stderr(contains("unknown argument '--gpu-tool-arg='"));
    }
}

#[test]
fn post_link_as_tool_and_as_library_leads_to_the_same_backend_call() {
    let jobs = |mode: &str| {
        let output = fwdcheck()
            .args(["wrapper", "--dry-run", mode, PVC_IMAGE])
            .unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let ocloc = |jobs: &str| {
        jobs.lines()
            .find(|line| line.contains("\"ocloc\""))
            .unwrap()
            .to_owned()
    };
    let (tool, library) = (
        jobs("--use-sycl-post-link-tool"),
        jobs("--no-use-sycl-post-link-tool"),
    );
    assert!(tool.contains("-o intel_gpu_pvc,"), "{tool}");
    assert!(
        library.contains("sycl-module-split: input") && !library.contains("sycl-post-link"),
        "{library}"
    );
    assert_eq!(ocloc(&tool), ocloc(&library));
}

/// The kernels in the table that `post_link` writes for `target`, from a plain and an fp64 kernel.
fn kernels_kept(mut post_link: assert_cmd::Command, target: &str) -> Vec<String> {
    let folder = tempdir().unwrap();
    let code = "target triple = \"spir64_gen-unknown-unknown\"\n\
        define spir_kernel void @plain() #0 { ret void }\n\
        define spir_kernel void @fp64() #0 !sycl_used_aspects !0 { ret void }\n\
        attributes #0 = { \"sycl-module-id\"=\"a.cpp\" }\n!0 = !{!1}\n!1 = !{!\"fp64\", i32 6}\n";
    std::fs::write(folder.path().join("in.ll"), code).unwrap();
    post_link.current_dir(&folder).args([
        "-split=kernel",
        "-symbols",
        "-o",
        &format!("{target},x.table"),
        "in.ll",
    ]);
    post_link.assert().success();
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let table = read("x.table");
    let rows = table
        .lines()
        .skip(1)
        .map(|row| read(row.rsplit('|').next().unwrap()).trim().to_owned());
    let mut kernels: Vec<_> = rows.collect();
    kernels.sort();
    kernels
}

fn our_post_link() -> assert_cmd::Command {
    let mut command = fwdcheck();
    command.arg("post-link");
    command
}

#[rstest]
#[case("intel_gpu_tgllp", &["plain"])]
#[case("intel_gpu_pvc", &["fp64", "plain"])]
#[case("unknown", &["fp64", "plain"])]
fn post_link_drops_what_a_known_target_cannot_run(#[case] target: &str, #[case] kernels: &[&str]) {
    assert_eq!(kernels_kept(our_post_link(), target), kernels);
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn post_link_filters_as_the_real_tool_does() {
    let icpx = std::env::var("FWDCHECK_ICPX").expect("FWDCHECK_ICPX");
    let real = Path::new(&icpx).with_file_name("compiler/sycl-post-link");
    for name in fwdcheck_core::devices::targets::INTEL_GPUS
        .iter()
        .flat_map(|gpu| gpu.spellings().take(2))
    {
        let target = format!("intel_gpu_{name}");
        let by_real = kernels_kept(assert_cmd::Command::new(&real), &target);
        assert_eq!(kernels_kept(our_post_link(), &target), by_real, "{target}");
    }
}

#[test]
fn toolchains_say_which_are_not_verified() {
    let output = fwdcheck().args(["toolchains", "--format", "json"]).unwrap();
    let listed = json_lines(&output.stdout);
    assert_eq!(listed[0]["id"], "reference");
    assert_eq!(listed[0]["faults"], serde_json::json!([]));
    for toolchain in &listed {
        let is_upstream = toolchain["id"].as_str().unwrap().starts_with("upstream-");
        assert_eq!(toolchain["modelled_from_source"], is_upstream);
    }
    fwdcheck()
        .args(["toolchains", "upstream-tokens"])
        .assert()
        .stdout(
            contains("modelled from source, not verified")
                .and(contains("fault pooled-link-options")),
        );
}

#[rstest]
#[case(&["completions", "bash"], "--toolchain")]
#[case(&["completions", "zsh"], "#compdef fwdcheck")]
#[case(&["man"], ".TH fwdcheck 1")]
fn it_describes_itself_to_shells_and_to_man(#[case] args: &[&str], #[case] expected: &str) {
    fwdcheck()
        .args(args)
        .assert()
        .success()
        .stdout(contains(expected));
}

#[test]
fn the_help_of_every_command_has_an_example() {
    let help = |args: &[&str]| {
        String::from_utf8(fwdcheck().args(args).arg("--help").unwrap().stdout).unwrap()
    };
    let overview = help(&[]);
    let listed = overview
        .lines()
        .take_while(|line| *line != "Options:")
        .filter(|line| line.starts_with("  "));
    let commands: Vec<_> = listed
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(
        commands.contains(&"audit") && commands.contains(&"man"),
        "{overview}"
    );
    for command in commands {
        assert!(
            help(&[command]).contains(&format!("fwdcheck {command} ")),
            "{command}"
        );
        assert!(help(&[command]).contains("Example"), "{command}");
    }
}
