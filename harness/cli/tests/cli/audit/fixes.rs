//! One fix for a whole build, and fixes that are really built.

use assert_cmd::assert::Assert;
use fwdcheck_core::Step;
use fwdcheck_core::words::join_gnu;
use predicates::prelude::*;
use predicates::str::contains;
use rayon::prelude::*;

use super::*;
use crate::support::{icpx, number_from, search_path, tool};

const DG1: &str = "icpx -fsycl -fsycl-targets=intel_gpu_dg1";

fn edits(targets: &[Value]) -> Vec<String> {
    let all = targets.iter().flat_map(|it| it["edits"].as_array());
    let line = |it: &Value| format!("{} of {}", it["stage"].text(), it["target"].text());
    all.flatten().map(line).collect()
}

#[test]
fn kernels_that_live_only_in_a_library_are_lost_and_brought_back() {
    let log =
        format!("g++ -c main.cpp\n{DG1} -c k.cpp\nar qc libk.a k.o\n{DG1} main.o libk.a -o app");
    let targets = audit_log(log);
    assert_eq!(
        targets[0]["summary"],
        "Iris Xe Max (dg1) is no longer built for the kernels in static libraries"
    );
    assert_eq!(targets[0]["edits"][0]["whole_archives"][0], "libk.a");
    assert_eq!(targets[0]["basis"], "model");
    assert_eq!(
        verdicts(&audit_log(log_of(&targets[0]["rewrite"]["steps"]))),
        "a.out=same"
    );
}

#[test]
fn a_fix_leaves_objects_alone_that_another_target_links_otherwise() {
    let targets = audit_log(format!(
        "{COMPILE} -c k.cpp\n{CHANGED} k.o -o app\n{SAME} k.o -o tool"
    ));
    assert_eq!(edits(&targets), ["link of app"]);
}

#[test]
fn a_library_that_must_change_is_named_and_its_other_users_are_mended_too() {
    let debug = format!("{DG1} -g -O0");
    let log =
        format!("{debug} -c k.cpp\n{debug} k.o -o app\n{debug} -Xs '-options -DA' k.o -o tool");
    let targets = audit_log(log);
    assert_eq!(edits(&targets)[0], "compile of k.o");
    let compiles = [0, 1].map(|it| &targets[it]["rewrite"]["steps"][0]);
    assert!(compiles[0].is_array() && compiles[0] == compiles[1]);
}

#[test]
fn a_fix_says_what_it_loses() {
    let project = Project::with(&[("b.log", &format!("{DG1} --offload-compress k.cpp"))]);
    let loss = contains("= loss: the device images are no longer compressed");
    project
        .fwdcheck("audit b.log")
        .stdout(loss.and(contains("on the simulated compiler only")));
}

const KERNEL: &str =
    "template <class N, class F> [[clang::sycl_kernel]] void launch(const F &f) { f(); }
class Kernel_NAME; void run_NAME(float *p) { launch<Kernel_NAME>([=] { *p += 1; }); }\n";

/// Runs a program that has to succeed, with the real ocloc at hand.
fn with_ocloc(project: &Project, program: &str, line: &str) -> Assert {
    let mut command = project.program(program, line);
    command.env("PATH", search_path(&[tool("FWDCHECK_OCLOC")]));
    command.assert().success()
}

/// Builds the project with the real compiler and ocloc, under `-Werror`.
fn build(project: &Project, folder: &str, flags: &str) {
    project.write(&format!("{folder}/.cmake/api/v1/query/codemodel-v2"), "");
    let compiler = format!(
        "-DCMAKE_CXX_COMPILER_FORCED=ON -DCMAKE_CXX_COMPILER={}",
        icpx()
    );
    let configure = format!("-B {folder} -G Ninja {compiler} '-DCMAKE_CXX_FLAGS={flags}'");
    with_ocloc(project, "cmake", &configure);
    with_ocloc(project, "cmake", &format!("--build {folder}"));
}

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.24)
project(p CXX)
add_library(kernels STATIC k.cpp)
target_compile_options(kernels PRIVATE -fsycl -fsycl-targets=spir64_gen)
add_executable(app main.cpp)
target_link_libraries(app kernels)
target_link_options(app PRIVATE -fsycl -fsycl-targets=spir64_gen "SHELL:-Xs \"-device pvc\"")
"#;

#[test]
#[ignore = "needs CMake, ninja, icpx and ocloc"]
fn the_patch_of_a_real_project_has_its_lines_and_gives_the_old_program() {
    let main = "void run_k(float *); int main() { run_k(0); }";
    let project = Project::with(&[
        ("CMakeLists.txt", LISTS),
        ("k.cpp", &KERNEL.replace("NAME", "k")),
        ("main.cpp", main),
    ]);
    build(&project, "before", "-Werror");
    let app = &project.records(&format!("audit --toolchain {} before", icpx()))[0];
    assert_eq!(
        (&app["verdict"], &app["basis"]),
        (&"changed".into(), &"built".into())
    );
    assert_eq!(app["today"]["findings"], serde_json::json!([]));
    let edits = app["edits"].items();
    assert_eq!(
        Vec::from_iter(edits.iter().map(|it| it["source"]["line"].clone())),
        [4, 7]
    );
    assert!(edits.iter().all(|it| strings(&it["remove"]).is_empty()));

    let lines: Vec<_> = edits.iter().flat_map(|it| strings(&it["cmake"])).collect();
    project.write("CMakeLists.txt", format!("{LISTS}{}\n", lines.join("\n")));
    for (folder, flags) in [("old", "-Werror"), ("new", "-Werror --offload-new-driver")] {
        build(&project, folder, flags);
        project
            .fwdcheck(&format!("inspect before/app --against {folder}/app"))
            .success();
        project.fwdcheck(&format!("audit {folder}")).success();
    }

    project.edit("before/build.ninja", "-device pvc", "-device dg1");
    project
        .fwdcheck("audit before")
        .stdout(contains("the built file has no code for Iris Xe Max (dg1)"));
}

/// A project for the CMake form of a rewrite, with a source for each of its steps.
fn project_of(rewrite: &Value) -> Project {
    let project = Project::new();
    let steps: Vec<Step> = serde_json::from_value(rewrite["steps"].clone()).unwrap();
    let sources: Vec<_> = steps
        .iter()
        .flatten()
        .filter_map(|it| it.strip_suffix(".cpp"))
        .collect();
    let is_archived = |name: &&str| {
        steps
            .iter()
            .filter_map(|it| it.archive())
            .any(|it| it.members == [format!("{name}.o")])
    };
    let (libraries, mut objects): (Vec<_>, Vec<_>) = sources.iter().copied().partition(is_archived);
    objects.sort_unstable();
    let calls: String = sources
        .iter()
        .map(|it| format!("void run_{it}(float *); run_{it}(0); "))
        .collect();
    project.write("main.cpp", format!("void start() {{ {calls}}}"));
    let mut lists = "cmake_minimum_required(VERSION 3.24)\nproject(p CXX)\nset(CMAKE_POSITION_INDEPENDENT_CODE ON)\n\
        add_library(host OBJECT main.cpp)\nadd_library(app SHARED $<TARGET_OBJECTS:host>)\nset(target app)\n".to_owned();
    for (variable, kind, names) in [
        ("target", "OBJECT", &objects),
        ("library", "STATIC", &libraries),
    ] {
        for (number, name) in (1..).zip(names) {
            project.write(&format!("{name}.cpp"), KERNEL.replace("NAME", name));
            // The steps call a lone source `a.cpp`, and the CMake form has the user's name for it.
            let is_b = sources.len() == 1 && rewrite["shell"].to_string().contains("libb.a");
            let own = if is_b { "b" } else { name };
            lists += &match (variable, names.len()) {
                ("target", 1) => format!("target_sources(app PRIVATE {name}.cpp)\n"),
                _ => format!(
                    "add_library({own} {kind} {name}.cpp)\ntarget_link_libraries(app PRIVATE {own})\nset({variable}_{number} {own})\nset(library {own})\n"
                ),
            };
        }
    }
    // The final link after a device link is the host's, which knows no offload model.
    if steps.iter().flatten().any(|it| it == "-fsycl-link") {
        lists += "target_link_options(app PRIVATE --no-offload-new-driver)\n";
    }
    project.write(
        "CMakeLists.txt",
        format!("{lists}{}\n", rewrite["cmake"].text()),
    );
    project
}

/// `FWDCHECK_CMAKE_FIXES` is the number of fixes, and `FWDCHECK_SEED` their seed.
#[test]
#[ignore = "needs CMake, ninja, icpx and ocloc"]
fn the_cmake_form_of_generated_fixes_gives_the_old_program() {
    let builds = whole_builds(number_from("FWDCHECK_SEED", 0), 10_000);
    let targets = builds.filter(|it| !it.log().contains("x86_64"));
    let mended = targets.filter_map(|it| {
        audit_log(it.log())
            .pop()
            .filter(|it| it["rewrite"].is_object())
    });
    let mended: Vec<_> = mended
        .take(number_from("FWDCHECK_CMAKE_FIXES", 4) as usize)
        .collect();
    mended.par_iter().for_each(|target| {
        let project = project_of(&target["rewrite"]);
        let mut strict = "-Werror";
        let mut compile = |line: &str| {
            let run = with_ocloc(&project, &icpx(), &format!("-fPIC {line}"));
            let said = String::from_utf8_lossy(&run.get_output().stderr);
            // A warning of the build's own flags is no fault of the fix, unless it is of `-Xs`.
            let is_own = |it: &str| it.contains("icpx: warning:") && !it.contains("'-Xs");
            if said.lines().any(is_own) {
                strict = "";
            }
        };
        compile("-c main.cpp");
        let mut made = "a.out";
        for step in target["steps"].items().iter().map(strings) {
            let line = join_gnu(&step);
            if step[0] == "ar" {
                project.execute("ar", &join_gnu(&step[1..]));
            } else if step.contains(&"-fsycl-link") {
                compile(&line);
                made = "device.o";
            } else if step.contains(&"-c") {
                compile(&line);
            } else {
                compile(&format!("-shared main.o {line}"));
            }
        }
        for (folder, model) in [("old", ""), ("new", "--offload-new-driver")] {
            let flags = format!("{strict} -Wno-attributes {model}");
            build(&project, folder, &flags);
            let compared = project.records(&format!("inspect {made} --against {folder}/libapp.so"));
            let lists = project.read("CMakeLists.txt");
            assert_eq!(compared[0]["verdict"], "same", "{compared:?}\n{lists}");
        }
    });
}

#[test]
fn a_fix_repeats_no_flag_where_the_old_model_calls_it_unused() {
    let pvc = "icpx -fsycl -fsycl-targets=intel_gpu_pvc";
    let targets = audit_log(format!(
        "{pvc} -c k.cpp\n{pvc} -ftarget-register-alloc-mode=pvc:large k.o"
    ));
    assert_eq!(
        strings(&targets[0]["edits"][0]["add"]).join(" "),
        "--start-no-unused-arguments -ftarget-register-alloc-mode=pvc:large --end-no-unused-arguments"
    );
}

/// Each is as the real 2025.3 builds it.
#[rstest::rstest]
#[case("-flto -c k.cpp; ar qc k.a k.o; -flto a.cpp k.a", "old-fails")]
#[case("-fast -c k.cpp; ar qc k.a k.o; a.cpp k.a", "both-fail")]
#[case("-fsycl-device-obj=spirv -c k.cpp; ar qc k.a k.o; a.cpp k.a", "same")]
#[case(
    "-c k.cpp; ar qc k.a k.o; -Xsycl-target-backend=spir64_gen '-device dg1' a.cpp k.a",
    "same"
)]
#[case(
    "-fsycl-device-obj=spirv -c k.cpp; ar qc k.a k.o; -Wl,--whole-archive k.a -Wl,--no-whole-archive",
    "changed"
)]
#[case("-flto -fno-lto -c k.cpp; ar qc k.a k.o; a.cpp k.a", "same")]
#[case("-ipo -fsycl-host-compiler=g++ -c k.cpp; k.o", "both-fail")]
#[case("-fsycl-device-obj=spirv -fno-sycl-rdc -c k.cpp; k.o", "old-fails")]
#[case(
    "-g -c a.cpp; -g -fsycl-host-compiler=g++ -c k.cpp; -g a.o k.o",
    "changed"
)]
fn what_no_job_list_shows_is_in_the_verdict(#[case] steps: &str, #[case] verdict: &str) {
    let command = |step: &str| {
        let runs_ocloc = !step.contains("-c ") || step.contains("-fno-sycl-rdc");
        let device = if runs_ocloc { "-Xs '-device dg1'" } else { "" };
        match step.starts_with("ar ") {
            true => format!("{step}\n"),
            false => format!("icpx -O2 -fsycl -fsycl-targets=spir64_gen {device} {step}\n"),
        }
    };
    let log: String = steps.split("; ").map(command).collect();
    assert_eq!(audit_log(log)[0]["verdict"], verdict);
}
