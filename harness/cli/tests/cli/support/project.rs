//! A temporary folder in which programs run.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use fwdcheck_core::words::split_gnu;
use serde_json::Value;
use tempfile::TempDir;

use super::json::Json;
use super::program::{PROGRAM, Printed, as_json};

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// One whose path needs quotes.
    pub fn spaced() -> Self {
        Self::named("my build ")
    }

    pub fn named(prefix: &str) -> Self {
        Self(TempDir::with_prefix(prefix).unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::new().holding(files)
    }

    pub fn holding(self, files: &[(&str, impl AsRef<[u8]>)]) -> Self {
        for (name, content) in files {
            self.write(name, content);
        }
        self
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn write_program(&self, name: &str, text: &str) {
        self.write(name, text);
        fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{name} lacks {from}");
        self.write(name, self.read(name).replace(from, to));
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// Any program, to run here. Each fwdcheck that it starts has a cache of its own.
    pub fn program(&self, program: impl AsRef<OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).args(split_gnu(line));
        command.env_remove("INSTA_SNAPSHOT_REFERENCES_FILE");
        command.env("FWDCHECK_CACHE_DIR", self.path(".cache"));
        command
    }

    /// Runs a program that has to succeed.
    #[track_caller]
    pub fn execute(&self, program: impl AsRef<OsStr>, line: &str) -> Assert {
        self.program(program, line).assert().success()
    }

    pub fn command(&self, line: &str) -> Command {
        self.program(PROGRAM, line)
    }

    pub fn fwdcheck(&self, line: &str) -> Assert {
        self.command(line).assert()
    }

    pub fn piped(&self, line: &str, input: impl Into<Vec<u8>>) -> Assert {
        self.command(line).write_stdin(input).assert()
    }

    /// What fwdcheck prints with `--format json`, whatever its exit status.
    pub fn records(&self, line: &str) -> Vec<Value> {
        self.fwdcheck(&as_json(line)).records()
    }

    /// `fwdcheck run`.
    pub fn run(&self, flags: &str) -> Assert {
        self.fwdcheck(&format!("run {flags}"))
    }

    pub fn results(&self, flags: &str) -> Vec<Value> {
        self.records(&format!("run {flags}"))
    }

    /// Keeps the results of a run in a file, for `merge` and `triage`.
    pub fn save(&self, name: &str, flags: &str) -> Assert {
        let run = self.run(&format!("--format json {flags}"));
        self.write(name, run.printed());
        run
    }

    /// `id status` for each case.
    pub fn statuses(&self, flags: &str) -> Vec<String> {
        let line = |it: &Value| format!("{} {}", it["id"].text(), it["status"].text());
        self.results(flags).iter().map(line).collect()
    }
}
