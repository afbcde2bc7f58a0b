//! A file that a report goes to.

use std::io;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use fwdcheck_system::home;
use fwdcheck_system::output::{ensure_replaceable, write_atomically};

#[derive(Clone, Copy, Debug)]
pub enum ReportKind {
    Html,
    Junit,
    Summary,
}

impl ReportKind {
    /// For the flag that names the file. It refuses before any work is done.
    pub fn parser(self) -> impl TypedValueParser<Value = ReportFile> {
        PathBufValueParser::new().try_map(move |path| {
            let file = ReportFile { path, kind: self };
            file.ensure_replaceable().map(|()| file)
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Html => "HTML report",
            Self::Junit => "JUnit report",
            Self::Summary => "summary",
        }
    }

    fn is_start(self, text: &str) -> bool {
        let (starts, mark): (&[&str], _) = match self {
            Self::Html => (&["<!DOCTYPE html>"], "<title>fwdcheck: "),
            Self::Junit => (&["<?xml "], "<testsuites name=\"fwdcheck\""),
            Self::Summary => (&["## ✅ fwdcheck: ", "## ❌ fwdcheck: "], ""),
        };
        starts.iter().any(|it| text.starts_with(it)) && text.contains(mark)
    }
}

#[derive(Clone, Debug)]
pub struct ReportFile {
    path: PathBuf,
    kind: ReportKind,
}

impl ReportFile {
    /// A report is made to be shared, so it names no home folder.
    pub fn write(&self, report: &str) -> io::Result<()> {
        self.ensure_replaceable()?;
        write_atomically(&self.path, &*home::hidden(report))
    }

    fn ensure_replaceable(&self) -> io::Result<()> {
        ensure_replaceable(&self.path, self.kind.name(), |it| self.kind.is_start(it))
    }
}
