//! Input that cannot be audited gets status 2 and its cause.

use predicates::str::contains;
use rstest::rstest;

use super::*;

fn doubling_variables() -> String {
    let doubled: String = (0..60)
        .map(|n| format!("v{} = $v{n} $v{n}\n", n + 1))
        .collect();
    format!("v0 = x\n{doubled}")
}

#[rstest]
#[case::empty("a.log", "", "no compiler command in a.log")]
#[case::quiet_log(
    "a.log",
    "[1/2] Building CXX object a.o\n[2/2] Linking CXX executable a\n",
    "ninja -v"
)]
#[case::no_sycl("a.log", "g++ -c a.cpp\ng++ a.o\n", "no SYCL command in a.log")]
#[case::hidden_sycl(
    "a.log",
    "\nicpx $FLAGS a.cpp\n",
    "a.log:2: no SYCL command was found, but `$FLAGS`"
)]
#[case::binary("app", "\x7fELF\x02\x01\0\0", "app is a binary file")]
#[case::cut_database(
    "compile_commands.json",
    "[\n{\"command\": \"icpx",
    "the JSON is cut off"
)]
#[case::other_json("compile_commands.json", "{}", "a compilation database")]
#[case::no_command(
    "compile_commands.json",
    "[{\"file\": \"a\"}]",
    "neither `command` nor `arguments`"
)]
#[case::cut_ninja(
    "build.ninja",
    "rule r\n  command = x\nbuild a.o",
    "build.ninja:3: the build statement is cut off"
)]
#[case::unknown_rule("build.ninja", "build a: r b\n", "build.ninja:1: the rule `r`")]
#[case::missing_include("build.ninja", "include rules.ninja\n", "cannot read rules.ninja")]
#[case::includes_itself("build.ninja", "include build.ninja\n", "includes itself")]
#[case::variable_cycle(
    "build.ninja",
    "rule r\n  command = $command\nbuild a: r\n",
    "refers to itself"
)]
#[case::variables_multiply("build.ninja", &doubling_variables(), "limit")]
#[case::response_file_cycle("a.log", "icpx -fsycl @a.log\n", "includes itself")]
#[case::long_line("a.log", &"x".repeat(17 << 20), "a.log:1: the command is longer than the limit")]
fn names_the_cause(#[case] name: &str, #[case] content: &str, #[case] message: &str) {
    let run = folder_with(&[(name, content)]).fwdcheck(&format!("audit {name}"));
    run.code(2).stdout("").stderr(contains(message));
}

#[rstest]
#[case(".", "holds no build.ninja")]
#[case("gone", "cannot read gone")]
fn names_a_path_without_a_build(#[case] path: &str, #[case] message: &str) {
    let run = folder_with(&[("Makefile", "all:\n")]).fwdcheck(&format!("audit {path}"));
    run.code(2).stderr(contains(message));
}
