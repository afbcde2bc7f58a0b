//! `fwdcheck filecheck`.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;

use crate::support::Project;

/// Runs in a folder in which `my check` holds `check`, and `jobs` holds `input` as standard input does.
fn filecheck(check: impl AsRef<[u8]>, input: impl AsRef<[u8]>, args: &str) -> Assert {
    let (check, input) = (check.as_ref(), input.as_ref());
    let project = Project::new().holding(&[("my check", check), ("jobs", input)]);
    let mut command = project.command(&format!("filecheck {args}"));
    command.env_remove("FILECHECK_OPTS");
    command.write_stdin(input).assert()
}

#[test]
fn takes_flags_on_either_side_of_the_file() {
    let args = "-check-prefix GEN 'my check' -DDEV=pvc --input-file jobs";
    filecheck("GEN: -device [[DEV]]\n", "ocloc -device pvc\n", args)
        .success()
        .stdout("")
        .stderr("");
}

#[test]
fn a_mismatch_names_the_directive_and_the_nearest_line() {
    filecheck(
        "\nCHECK: ocloc -device pvc\n",
        "cc1\nocloc -device dg1\n",
        "'my check'",
    )
    .code(1)
    .stderr(
        contains("my check:2: error: no match")
            .and(contains("line 2 of standard input:\n  ocloc -device dg1")),
    );
}

#[test]
fn reads_files_as_windows_saves_them_and_input_in_any_encoding() {
    filecheck(
        "\u{feff}CHECK: a{{$}}\r\nCHECK-NEXT: b\r\n",
        b"\xff a\r\nb\r\n",
        "'my check'",
    )
    .success();
    filecheck(b"\xff\xfeC\0H\0", "a", "'my check'")
        .code(2)
        .stderr(contains("UTF-16"));
}

#[test]
fn bad_usage_exits_as_llvm_does() {
    filecheck("", "a", "")
        .code(2)
        .stderr(contains("no check file"));
    filecheck("", "a", "missing")
        .code(2)
        .stderr(contains("cannot read missing"));
    filecheck("", "a", "'my check' --ignorecase")
        .code(1)
        .stderr(contains("did you mean `--ignore-case`?"));
}

#[test]
fn extensions_are_opt_in() {
    let check = "CHECK: pvc\nCHECK-ABSENT{ARGS}: -g\nCHECK-NXET: x\n";
    filecheck(check, "ocloc -g pvc\n", "'my check'")
        .success()
        .stderr("");
    filecheck(check, "ocloc -g pvc\n", "'my check' --extensions")
        .code(1)
        .stderr(
            contains("my check:2: error: the forbidden")
                .and(contains("my check:3: warning: `CHECK-NXET:`")),
        );
}

#[test]
fn dumps_the_input_with_its_matches() {
    filecheck("CHECK: b\n", "a\nb\n", "'my check' --dump-input=always")
        .success()
        .stderr(contains("     1 | a\n     2 | b\n       ^ CHECK: b\n"));
}

#[test]
fn help_lists_flags_and_examples() {
    filecheck("", "", "--help")
        .success()
        .stdout(contains("--implicit-check-not").and(contains("Examples:")));
}
