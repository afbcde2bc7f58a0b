//! Audits of what the real CMake makes of the real `icpx`, and rewrites on the real tools.

use fwdcheck_core::{OffloadModel, Scenario, response_files};
use fwdcheck_toolchain::Settings;
use fwdcheck_toolchain::real_ocloc::RealOcloc;
use rstest::rstest;
use serde_json::json;

use super::*;
use crate::support::{icpx, tool};
use crate::trace::ocloc_calls;

/// Configures `project` in its folder `build`.
fn configure(project: &Project, generator: &str) {
    let mut cmake = project.program("cmake", "-B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    // The launcher only touches the output, so that a build prints its log in no time.
    let touch = "while [ \"$1\" != -o ]; do shift; done; touch \"$2\"\n";
    project.write("launcher.sh", touch);
    let launcher = format!("sh;{}", project.path("launcher.sh").display());
    cmake.args(["COMPILER", "LINKER"].map(|it| format!("-DCMAKE_CXX_{it}_LAUNCHER={launcher}")));
    cmake.args(["-G", generator, "-DCMAKE_CXX_COMPILER_FORCED=ON"]);
    cmake.arg(format!("-DCMAKE_CXX_COMPILER={}", icpx()));
    cmake.assert().success();
}

/// A project whose target `app` has the CMake form of `rewrite`.
fn project_of(rewrite: &Value) -> Project {
    let cmake = rewrite["cmake"].text();
    let lists = format!("{HEAD}set(target app)\nadd_executable(app a.cpp)\n{cmake}\n");
    folder_with(&[("CMakeLists.txt", &lists), ("a.cpp", "")])
}

const HEAD: &str = "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\n";

const TOP: &str = r#"
set(GPU -fsycl -fsycl-targets=spir64_gen)
add_subdirectory(sub)
add_executable(changed a.cpp)
target_link_libraries(changed kernels m)
target_link_options(changed PRIVATE ${GPU} "SHELL:-Xsycl-target-backend \"-device pvc\"")
add_executable(host a.cpp)
target_link_libraries(host broken)
"#;

const SUB: &str = r#"
add_library(kernels STATIC "my kernel.cpp")
target_compile_options(kernels PRIVATE ${GPU})
target_compile_definitions(kernels PRIVATE "NAME=\"a b\"")
add_library(broken SHARED "my kernel.cpp")
target_compile_options(broken PRIVATE ${GPU})
target_link_options(broken PRIVATE ${GPU} "SHELL:-Xs \"-device dg1 -options '-DA -DB'\"")
add_executable(sound ../a.cpp)
target_link_libraries(sound -Wl,--whole-archive kernels -Wl,--no-whole-archive)
target_link_options(sound PRIVATE ${GPU} "SHELL:-Xs \"-device dg1\"")
"#;

#[rstest]
#[case("Ninja", &["ninja", "-t", "commands"], "changed=changed host=same sub/libbroken.so=fails sub/sound=same")]
#[case("Unix Makefiles", &["make", "VERBOSE=1", "-j2"], "changed=changed host=same libbroken.so=fails sound=same")]
#[ignore = "needs CMake, ninja, make and icpx"]
fn a_folder_and_its_log_agree(
    #[case] generator: &str,
    #[case] build: &[&str],
    #[case] expected: &str,
) {
    let project = folder_with(&[
        ("CMakeLists.txt", &format!("{HEAD}{TOP}")),
        ("sub/CMakeLists.txt", SUB),
        ("a.cpp", ""),
        ("sub/my kernel.cpp", ""),
    ]);
    configure(&project, generator);
    for path in ["build", "build/compile_commands.json"] {
        assert_eq!(verdicts(&audit(&project, path, "")), expected);
    }
    let mut builder = project.program(build[0], "");
    builder.args(&build[1..]).current_dir(project.path("build"));
    let log = builder.assert().success().printed();
    assert_eq!(verdicts(&audit_log(log)), expected);
    let real = audit(&project, &format!("--toolchain {} build", icpx()), "");
    assert_eq!(verdicts(&real), expected);
}

#[test]
#[ignore = "needs CMake, ninja and icpx"]
fn cmake_reads_a_rewrite_as_its_steps() {
    let log = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs '-device pvc,dg1 -options "-DA=x;<y> -DB=\"c\""' a.cpp"#;
    let rewrite = audit_log(log)[0]["rewrite"].clone();
    let project = project_of(&rewrite);
    configure(&project, "Ninja");
    let targets = audit(&project, "build", "");
    assert_eq!(verdicts(&targets), "app=same");
    assert_eq!(targets[0]["steps"], rewrite["steps"]);
}

#[test]
#[ignore = "needs icpx and ocloc"]
fn rewrites_hold_on_the_real_compiler_and_ocloc() {
    let (project, on_icpx) = (Project::new(), format!("--toolchain {}", icpx()));
    let mut scenarios = String::new();
    for (log, _) in rewrites::MENDABLE {
        let steps = &audit_log(*log)[0]["rewrite"]["steps"];
        let real = audit(&project, &format!("{on_icpx} -"), log_of(steps));
        assert_eq!(verdicts(&real), "a.out=same", "{steps}");
        let scenario: Scenario =
            serde_json::from_value(json!({"id": log, "steps": steps})).unwrap();
        scenarios += &serde_json::to_string(&scenario.in_model(OffloadModel::New)).unwrap();
    }
    let line = format!("trace --format json --scenarios - {on_icpx}");
    let ocloc = RealOcloc::open(tool("FWDCHECK_OCLOC"), Settings::default().timeout).unwrap();
    for trace in project.piped(&line, scenarios).records() {
        let calls = ocloc_calls(&trace);
        assert!(!calls.is_empty(), "{}", trace["id"]);
        for args in calls {
            assert!(ocloc.compile(&args).unwrap().ok, "{args:?}");
        }
    }
}

#[rstest]
#[ignore = "needs CMake, ninja and make"]
fn a_cmake_rewrite_hands_the_compiler_its_text(
    #[values("Ninja", "Unix Makefiles")] generator: &str,
    #[values("-DA=$(echo)$HOME", "-DA=x[")] option: &str,
) {
    let log = format!("{COMPILE} -c k.cpp\n{COMPILE} -Xs '-device pvc -options {option}' k.o");
    let rewrite = audit_log(log)[0]["rewrite"].clone();
    let project = project_of(&rewrite);
    project.write_program("cxx", ARGUMENT_LOGGER);
    let compiler = format!("-DCMAKE_CXX_COMPILER={:?}", project.path("cxx"));
    let unprobed = "-DCMAKE_CXX_COMPILER_FORCED=ON -DCMAKE_CXX_COMPILER_ID_RUN=ON";
    let configure = format!("-B build -G '{generator}' {compiler} {unprobed}");
    project.execute("cmake", &configure);
    project.execute("cmake", "--build build");
    let last_call = project.read("build/arguments");
    let last_call: Vec<_> = last_call.lines().map(str::to_owned).collect();
    let received = response_files::expand(&last_call, project.root()).unwrap();
    let link = strings(&rewrite["steps"][1]);
    let value = link.iter().find(|arg| arg.contains(option)).unwrap();
    assert!(received.iter().any(|arg| arg == value), "{received:?}");
}

const ARGUMENT_LOGGER: &str = "#!/bin/sh\nprintf '%s\\n' \"$@\" >arguments\n";
