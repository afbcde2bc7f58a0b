//! Running fwdcheck in the repository's root, and reading what it prints.
//!
//! A `line` is its arguments, with quotes around those that hold spaces.

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use fwdcheck_core::words::split_gnu;
use serde_json::Value;

use super::json::json_lines;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_fwdcheck");

pub fn command(line: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(split_gnu(line));
    command
}

pub fn fwdcheck(line: &str) -> Assert {
    command(line).assert()
}

pub fn piped(line: &str, input: impl Into<Vec<u8>>) -> Assert {
    command(line).write_stdin(input).assert()
}

/// What it prints with `--format json`, whatever its exit status.
pub fn records(line: &str) -> Vec<Value> {
    fwdcheck(&as_json(line)).records()
}

pub fn as_json(line: &str) -> String {
    let (name, rest) = line.split_once(' ').unwrap();
    format!("{name} --format json {rest}")
}

/// The standard output of a run.
pub trait Printed {
    fn printed(&self) -> String;

    fn records(&self) -> Vec<Value> {
        json_lines(&self.printed())
    }

    /// The first one.
    fn record(&self) -> Value;
}

impl Printed for Assert {
    fn printed(&self) -> String {
        String::from_utf8(self.get_output().stdout.clone()).unwrap()
    }

    fn record(&self) -> Value {
        let first = self.records().into_iter().next();
        first.unwrap_or_else(|| panic!("no record in {self}"))
    }
}
