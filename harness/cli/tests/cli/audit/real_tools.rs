//! Audits of what the real CMake makes of the real `icpx`, and rewrites on the real tools.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use fwdcheck_toolchain::Settings;
use fwdcheck_toolchain::real_ocloc::RealOcloc;
use rstest::rstest;

use super::*;

pub fn tool(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}"))
}

#[track_caller]
pub fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// Configures `project` in its folder `build`.
fn configure(project: &Path, generator: &str) {
    let mut cmake = Command::new("cmake");
    cmake.current_dir(project).args([
        "-B",
        "build",
        "-G",
        generator,
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    ]);
    // The launcher only touches the output, so that a build prints its log in no time.
    let launcher = project.join("launcher.sh");
    std::fs::write(
        &launcher,
        "while [ \"$1\" != -o ]; do shift; done; touch \"$2\"\n",
    )
    .unwrap();
    cmake.args(
        ["COMPILER", "LINKER"]
            .map(|tool| format!("-DCMAKE_CXX_{tool}_LAUNCHER=sh;{}", launcher.display())),
    );
    cmake.args([
        "-DCMAKE_CXX_COMPILER_FORCED=ON",
        &format!("-DCMAKE_CXX_COMPILER={}", tool("FWDCHECK_ICPX")),
    ]);
    output_of(&mut cmake);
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
    configure(project.path(), generator);
    for path in ["build", "build/compile_commands.json"] {
        assert_eq!(verdicts(&audit(project.path(), &[path], "")), expected);
    }
    let log = output_of(
        Command::new(build[0])
            .args(&build[1..])
            .current_dir(project.path().join("build")),
    );
    assert_eq!(verdicts(&audit_log(log)), expected);
    let real = audit(
        project.path(),
        &["--toolchain", &tool("FWDCHECK_ICPX"), "build"],
        "",
    );
    assert_eq!(verdicts(&real), expected);
}

#[test]
#[ignore = "needs CMake, ninja and icpx"]
fn cmake_reads_a_rewrite_as_its_steps() {
    let log = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs '-device pvc,dg1 -options "-DA=x;<y> -DB=\"c\""' a.cpp"#;
    let rewrite = audit_log(log)[0]["rewrite"].clone();
    let lists = format!(
        "{HEAD}set(target app)\nadd_executable(app a.cpp)\n{}\n",
        rewrite["cmake"].as_str().unwrap()
    );
    let project = folder_with(&[("CMakeLists.txt", &lists), ("a.cpp", "")]);
    configure(project.path(), "Ninja");
    let targets = audit(project.path(), &["build"], "");
    assert_eq!(verdicts(&targets), "app=same");
    assert_eq!(targets[0]["steps"], rewrite["steps"]);
}

#[test]
#[ignore = "needs icpx and ocloc"]
fn rewrites_hold_on_the_real_compiler_and_ocloc() {
    let icpx = tool("FWDCHECK_ICPX");
    let mut scenarios = String::new();
    for (log, _) in rewrites::MENDABLE {
        let steps = &audit_log(*log)[0]["rewrite"]["steps"];
        let real = audit(Path::new("."), &["--toolchain", &icpx, "-"], log_of(steps));
        assert_eq!(verdicts(&real), "a.out=same", "{steps}");
        let scenario: fwdcheck_core::Scenario =
            serde_json::from_value(serde_json::json!({"id": log, "steps": steps})).unwrap();
        scenarios +=
            &serde_json::to_string(&scenario.in_model(fwdcheck_core::OffloadModel::New)).unwrap();
    }
    let mut trace = fwdcheck();
    trace.args([
        "trace",
        "--format",
        "json",
        "--scenarios",
        "-",
        "--toolchain",
        &icpx,
    ]);
    let ocloc = RealOcloc::open(tool("FWDCHECK_OCLOC"), Settings::default().timeout).unwrap();
    for trace in json_lines(&trace.write_stdin(scenarios).output().unwrap().stdout) {
        let calls: Vec<_> = trace["jobs"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|job| job["tool"] == "ocloc")
            .collect();
        assert!(!calls.is_empty(), "{}", trace["id"]);
        for call in calls {
            let args = strings(&call["args"]);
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
    let lists = format!(
        "{HEAD}set(target app)\nadd_executable(app a.cpp)\n{}\n",
        rewrite["cmake"].as_str().unwrap()
    );
    let project = folder_with(&[
        ("CMakeLists.txt", &lists),
        ("a.cpp", ""),
        ("cxx", ARGUMENT_LOGGER),
    ]);
    let compiler = project.path().join("cxx");
    std::fs::set_permissions(&compiler, PermissionsExt::from_mode(0o755)).unwrap();
    let cmake =
        |args: &[&str]| output_of(Command::new("cmake").current_dir(project.path()).args(args));
    let compiler = format!("-DCMAKE_CXX_COMPILER={}", compiler.display());
    let unprobed = [
        "-DCMAKE_CXX_COMPILER_FORCED=ON",
        "-DCMAKE_CXX_COMPILER_ID_RUN=ON",
    ];
    cmake(&[&["-B", "build", "-G", generator, &compiler], &unprobed[..]].concat());
    cmake(&["--build", "build"]);
    let last_call = std::fs::read_to_string(project.path().join("build/arguments")).unwrap();
    let last_call: Vec<_> = last_call.lines().map(str::to_owned).collect();
    let received = fwdcheck_core::response_files::expand(&last_call, project.path()).unwrap();
    let link = strings(&rewrite["steps"][1]);
    let value = link.iter().find(|arg| arg.contains(option)).unwrap();
    assert!(received.iter().any(|arg| arg == value), "{received:?}");
}

const ARGUMENT_LOGGER: &str = "#!/bin/sh\nprintf '%s\\n' \"$@\" >arguments\n";
