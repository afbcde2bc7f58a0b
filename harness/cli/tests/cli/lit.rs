//! Plain lit tests under `fwdcheck run`, and the tests that `fwdcheck export` writes.

use std::collections::BTreeMap;

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::support::{Printed, Project, icpx, tool};

/// A name, the status that lit gives, and the test. An unresolved test counts as failed.
#[rustfmt::skip]
const SHELL_TESTS: &[(&str, &str, &str)] = &[
    ("pipefail", "fail", "RUN: false | true"),
    ("not", "pass", "RUN: not false && not not true"),
    ("not-true", "fail", "RUN: not true"),
    ("not-missing", "fail", "RUN: not no-such-program"),
    ("not-on-crash", "fail", "RUN: not sh -c 'kill -KILL $$'"),
    ("crash", "pass", "RUN: not --crash sh -c 'kill -KILL $$'"),
    ("no-crash", "fail", "RUN: not --crash false"),
    ("or", "pass", "RUN: false && false || true"),
    ("and", "fail", "RUN: true || true && false"),
    ("sequence", "pass", "RUN: false; true"),
    ("second-line", "fail", "RUN: true\nRUN: false"),
    ("redirects", "pass", "RUN: echo a > %t\nRUN: sh -c 'echo b >&2' 2>> %t\nRUN: FileCheck %s < %t\nCHECK: a\nCHECK-NEXT: b"),
    ("merged", "pass", "RUN: sh 2>&1 -c 'echo a; echo b >&2' | count 2"),
    ("unmerged", "pass", "RUN: sh -c 'echo a; echo b >&2' | count 1"),
    ("env", "pass", "RUN: export A=1 && export B=2\nRUN: env -u A 'C=x y' sh -c 'echo $A-$B-$C' | FileCheck %s\nCHECK: {{^}}-2-x y"),
    ("cd-and-glob", "pass", "RUN: rm -rf %t && mkdir -p %t && cd %t && touch b.o a.o c.x\nRUN: ls *.o | count 2\nRUN: not ls '*.o'"),
    ("define", "pass", "DEFINE: %{a} = 1\nDEFINE: %{b} = %{a} \\\nDEFINE: 2\nREDEFINE: %{a} = 3\nRUN: echo %{b} 4%%s %(line+1) | FileCheck %s\nCHECK: 3 2 4%s 6"),
    ("redefine-first", "fail", "REDEFINE: %{a} = 1\nRUN: true"),
    ("if", "pass", "RUN: %if !system-linux %{ false %} \\\nRUN: %else %{ %if x || true %{ true %} %else %{ false %} %}"),
    ("end", "pass", "RUN: true\nEND.\nRUN: false"),
    ("requires", "unsupported", "REQUIRES: system-linux, no-such-feature\nRUN: false"),
    ("unsupported", "unsupported", "UNSUPPORTED: x, system-{{.*}} && !y\nRUN: false"),
    ("xfail", "xfail", "XFAIL: *\nRUN: false"),
    ("xpass", "xpass", "XFAIL: system-linux\nRUN: true"),
    ("dead-line-joins-the-next", "pass", "RUN: echo a \\\nRUN | false\nRUN: | FileCheck %s\nrUN: false\nCHECK: a"),
    ("unterminated", "fail", "RUN: true \\"),
    ("unused-prefix", "fail", "RUN: echo a | FileCheck %s --check-prefixes=CHECK,B\nCHECK: a"),
    ("no-extensions", "pass", "RUN: echo a | FileCheck %s\nCHECK: a\nCHECK-ABSENT: a"),
];

fn shell_tests() -> (Project, BTreeMap<String, String>) {
    let project = Project::new();
    let mut expected = BTreeMap::new();
    for (name, status, text) in SHELL_TESTS {
        let text: String = text.lines().map(|line| format!("// {line}\n")).collect();
        project.write(&format!("tests/{name}.cpp"), &text);
        expected.insert(format!("{name}.cpp"), (*status).to_owned());
    }
    (project, expected)
}

fn under_fwdcheck(project: &Project, flags: &str) -> BTreeMap<String, String> {
    let lines = project.statuses(&format!("tests {flags}"));
    let pairs = lines.iter().filter_map(|line| line.split_once(' '));
    pairs.map(|(id, to)| (id.into(), to.into())).collect()
}

/// The statuses that the real lit gives the files in `tests`, with the least configuration.
fn under_lit(project: &Project, compiler: &str) -> BTreeMap<String, String> {
    let tools = tool("FWDCHECK_LLVM_BIN");
    let config = format!(
        "import lit.formats, os
config.name = 'suite'
config.suffixes = ['.cpp']
config.test_format = lit.formats.ShTest()
config.available_features.add('system-linux')
config.substitutions.append(('%clangxx', {compiler:?}))
config.environment['PATH'] = {tools:?} + os.pathsep + os.environ['PATH']
"
    );
    project.write("tests/lit.cfg", &config);
    let mut lit = project.program(tool("FWDCHECK_LIT"), "-j1");
    let stdout = lit.arg(project.path("tests")).assert().printed();
    let result = |line: &str| {
        let (status, rest) = line.split_once(": suite :: ")?;
        let status = status.to_lowercase().replace("unresolved", "fail");
        Some((rest.split(' ').next()?.to_owned(), status))
    };
    stdout.lines().filter_map(result).collect()
}

#[test]
fn the_shell_and_the_directives_behave_as_in_lit() {
    let (project, expected) = shell_tests();
    assert_eq!(under_fwdcheck(&project, ""), expected);
    assert!(!project.path("tests/snapshots").exists());
}

#[test]
#[ignore = "needs lit and LLVM's tools"]
fn the_real_lit_gives_the_same_statuses() {
    let (project, expected) = shell_tests();
    assert_eq!(under_lit(&project, "false"), expected);
}

#[test]
fn dead_lines_are_warnings() {
    let test = "// RUN: echo a | FileCheck %s %if x %{ -check-prefix=X %}\n// RUN %clang\n// CHECK: a\n// CHECK-NXT: b\n// X-NOT: a\n";
    let project = Project::with(&[("a.cpp", test)]);
    let warned = |line| contains(format!("warning: a.cpp:{line}:"));
    let warnings = warned(2).and(warned(4)).and(warned(5).not());
    project.run("a.cpp").success().stdout(warnings);
}

#[test]
fn flags_give_features_and_substitutions() {
    let project = Project::with(&[("a.test", "REQUIRES: mine\nRUN: %tool\n")]);
    let run = |flags| project.statuses(&format!("a.test --lit {flags}"));
    assert_eq!(run(""), ["a.test unsupported"]);
    assert_eq!(run("--feature mine"), ["a.test fail"]);
    assert_eq!(
        run("--feature mine --substitute %tool=true"),
        ["a.test pass"]
    );
}

#[test]
fn a_program_that_hangs_fails_its_test_alone() {
    let tests = [
        ("a.cpp", "// RUN: not sleep 600"),
        ("b.cpp", "// RUN: true"),
    ];
    let statuses = Project::with(&tests).statuses(". --timeout 1");
    assert_eq!(statuses, ["a.cpp fail", "b.cpp pass"]);
}

const LEAK: &[&str] = &[
    "-fsycl-targets=intel_gpu_dg1,spir64_gen",
    "-Xsycl-target-backend=spir64_gen",
    "-device pvc -options -extraopt_pvc",
    "-Xsycl-target-backend=intel_gpu_dg1",
    "-options -extraopt_dg1",
];
const AWKWARD: &[&str] = &[
    "-fsycl-targets=intel_gpu_pvc",
    "-Xs",
    "-options '-DA=%s%(line)%{x} {{b}} [[c]] \"d\" \\\\e $f `g` RUN: CHECK: END.\n-DB'",
];
const SOUND: &[&str] = &["-fsycl-targets=intel_gpu_pvc", "-Xs", "-options -DA"];
const NEW: &str = "--offload-new-driver";

fn export(project: &Project, file: &str, model: &str, flags: &[&str]) {
    let mut args = Vec::from_iter(file.ends_with(".test").then_some("--case"));
    args.extend(["--", "-fsycl", model, "/src/my app.cpp"]);
    args.extend(flags);
    let exported = project.command("export").args(args).assert();
    project.write(file, exported.success().printed());
}

#[rstest]
#[case::lit_test("tests/a.cpp", "-O2")]
#[case::case("tests/a.test", NEW)]
fn an_export_passes_on_reference_and_fails_where_the_fault_is(
    #[case] file: &str,
    #[case] model: &str,
) {
    let project = Project::new();
    for flags in [AWKWARD, &["-fsycl-targets=nope"], &["-g"], LEAK] {
        export(&project, file, model, flags);
        let run = project.run("tests --update").success();
        run.stdout(contains("warning").not());
    }
    let results = project.results("tests --toolchain oneapi-2025.3");
    assert_eq!(results[0]["failures"][0]["kind"], "check");
}

#[test]
fn an_export_accepts_a_releases_name_for_the_same_device() {
    let project = Project::new();
    let flags = ["-fsycl-targets=intel_gpu_mtl_h"];
    export(&project, "a.cpp", "-O2", &flags);
    project.run("a.cpp").success();
    project.run("a.cpp --toolchain oneapi-2025.3").success();
}

#[test]
#[ignore = "needs lit, LLVM's tools and DPC++ 2025.3"]
fn exports_run_under_the_real_lit() {
    let project = Project::new();
    let mut expected = BTreeMap::new();
    for (name, model, flags, status) in [
        ("old-sound.cpp", "-O2", SOUND, "pass"),
        ("old-awkward.cpp", "-O2", AWKWARD, "pass"),
        ("old-leak.cpp", "-O2", LEAK, "fail"),
        ("new-sound.cpp", NEW, SOUND, "pass"),
        ("new-leak.cpp", NEW, LEAK, "fail"),
    ] {
        export(&project, &format!("tests/{name}"), model, flags);
        expected.insert(name.to_owned(), status.to_owned());
    }
    let compiler = icpx();
    assert_eq!(under_lit(&project, &compiler), expected);
    let flags = format!("--toolchain {compiler}");
    assert_eq!(under_fwdcheck(&project, &flags), expected);
}
