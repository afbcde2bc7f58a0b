//! The Rust driver, wrapper and post-link as programs, and the commands that describe fwdcheck.

use std::path::Path;

use assert_cmd::Command;
use fwdcheck_core::devices::targets::INTEL_GPUS;
use fwdcheck_core::words::split_gnu;
use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::support::{Json, Printed, Project, command, fwdcheck, icpx};

const PVC_IMAGE: &str = "--image=triple=spir64_gen-unknown-unknown,arch=pvc";

fn compile(project: &Project, object: &str, options: &str) {
    let driver = "driver -fsycl --offload-new-driver -fsycl-targets=intel_gpu_dg1";
    let line = format!("{driver} -Xs {options:?} -c a.cpp -o {object:?}");
    project.fwdcheck(&line).success();
}

#[test]
fn the_driver_prints_its_jobs_as_clang_does() {
    fwdcheck("driver -### -fsycl -fsycl-targets=intel_gpu_dg1 -Xs \"-options '-DA -DB'\" a.cpp")
        .success()
        .stdout("")
        .stderr(contains(r#""-device" "dg1" "-options" "-DA -DB""#));
}

#[test]
fn the_driver_refuses_under_the_name_of_its_release() {
    fwdcheck("driver --toolchain oneapi-2025.3 -### -fsycl -fsycl-targets=nope a.cpp")
        .code(1)
        .stderr(contains("icpx: error: SYCL target is invalid: 'nope'"));
}

#[test]
fn options_travel_from_the_driver_to_the_wrapper_in_an_object_on_disk() {
    let project = Project::new();
    compile(&project, "a b.o", "-options '-DA=1,2 -DB'");
    project
        .fwdcheck("wrapper --dry-run --device-linker=sycl:spir64_gen=-q 'a b.o'")
        .success()
        .stderr(contains(r#"-device dg1 -options "-DA=1,2 -DB" -q -output"#));
}

#[test]
fn images_of_one_target_must_agree() {
    let project = Project::new();
    compile(&project, "a.o", "-DA");
    compile(&project, "b.o", "-DB");
    project
        .fwdcheck("wrapper --dry-run a.o b.o")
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
    let flags = format!("--dry-run --gpu-tool-arg=-q {PVC_IMAGE}");
    let run = fwdcheck(&format!("wrapper --toolchain {toolchain} {flags}"));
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
        let output = command(&format!("wrapper --dry-run {mode} {PVC_IMAGE}")).unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let ocloc = |jobs: &str| {
        jobs.lines()
            .find(|line| line.contains("\"ocloc\""))
            .unwrap()
            .to_owned()
    };
    let tool = jobs("--use-sycl-post-link-tool");
    let library = jobs("--no-use-sycl-post-link-tool");
    assert!(tool.contains("-o intel_gpu_pvc,"), "{tool}");
    assert!(
        library.contains("sycl-module-split: input") && !library.contains("sycl-post-link"),
        "{library}"
    );
    assert_eq!(ocloc(&tool), ocloc(&library));
}

/// The kernels in the table that `post_link` writes for `target`, from a plain and an fp64 kernel.
fn kernels_kept(mut post_link: Command, target: &str) -> Vec<String> {
    let project = Project::new();
    let code = "target triple = \"spir64_gen-unknown-unknown\"\n\
        define spir_kernel void @plain() #0 { ret void }\n\
        define spir_kernel void @fp64() #0 !sycl_used_aspects !0 { ret void }\n\
        attributes #0 = { \"sycl-module-id\"=\"a.cpp\" }\n!0 = !{!1}\n!1 = !{!\"fp64\", i32 6}\n";
    project.write("in.ll", code);
    post_link.current_dir(project.root());
    post_link.args(split_gnu(&format!(
        "-split=kernel -symbols -o {target},x.table in.ll"
    )));
    post_link.assert().success();
    let table = project.read("x.table");
    let symbols = |row: &str| project.read(row.rsplit('|').next().unwrap());
    let rows = table
        .lines()
        .skip(1)
        .map(|row| symbols(row).trim().to_owned());
    let mut kernels: Vec<_> = rows.collect();
    kernels.sort();
    kernels
}

#[rstest]
#[case("intel_gpu_tgllp", &["plain"])]
#[case("intel_gpu_pvc", &["fp64", "plain"])]
#[case("unknown", &["fp64", "plain"])]
fn post_link_drops_what_a_known_target_cannot_run(#[case] target: &str, #[case] kernels: &[&str]) {
    assert_eq!(kernels_kept(command("post-link"), target), kernels);
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn post_link_filters_as_the_real_tool_does() {
    let real = Path::new(&icpx()).with_file_name("compiler/sycl-post-link");
    for name in INTEL_GPUS.iter().flat_map(|gpu| gpu.spellings().take(2)) {
        let target = format!("intel_gpu_{name}");
        let by_real = kernels_kept(Command::new(&real), &target);
        assert_eq!(
            kernels_kept(command("post-link"), &target),
            by_real,
            "{target}"
        );
    }
}

#[test]
fn toolchains_say_which_are_not_verified() {
    let listed = fwdcheck("toolchains --format json").success().records();
    assert_eq!(listed[0]["id"], "reference");
    assert_eq!(listed[0]["faults"], serde_json::json!([]));
    for toolchain in &listed {
        let is_upstream = toolchain["id"].text().starts_with("upstream-");
        assert_eq!(toolchain["modelled_from_source"], is_upstream);
    }
    fwdcheck("toolchains upstream-tokens").stdout(
        contains("modelled from source, not verified").and(contains("fault pooled-link-options")),
    );
}

#[rstest]
#[case("completions bash", "--toolchain")]
#[case("completions zsh", "#compdef fwdcheck")]
#[case("man", ".TH fwdcheck 1")]
fn it_describes_itself_to_shells_and_to_man(#[case] line: &str, #[case] expected: &str) {
    fwdcheck(line).success().stdout(contains(expected));
}

#[test]
fn the_help_of_every_command_has_an_example() {
    let help = |name: &str| fwdcheck(&format!("{name} --help")).success().printed();
    let overview = help("");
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
        let help = help(command);
        assert!(help.contains(&format!("fwdcheck {command} ")), "{command}");
        assert!(help.contains("Example"), "{command}");
    }
}
