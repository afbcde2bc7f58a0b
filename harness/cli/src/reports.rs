//! The flags that ask for reports of a run, and writing those reports.

use std::io::{self, Write};

use fwdcheck_report::{self as report, Overview};
use fwdcheck_system::home;

use crate::output::Format;
use crate::report_file::{ReportFile, ReportKind};

#[derive(clap::Args)]
pub struct ReportArgs {
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", value_parser = ReportKind::Junit.parser())]
    junit: Option<ReportFile>,

    /// Write the results as one self-contained page
    #[arg(long, value_name = "FILE", value_parser = ReportKind::Html.parser())]
    html: Option<ReportFile>,

    /// Write a summary in Markdown
    #[arg(long, value_name = "FILE", value_parser = ReportKind::Summary.parser())]
    summary: Option<ReportFile>,

    /// Print annotations for GitHub Actions, and add the summary to $GITHUB_STEP_SUMMARY
    #[arg(long)]
    pub github: bool,
}

impl ReportArgs {
    /// Call it before any other output, which may turn out to have no reader.
    pub fn write(&self, overview: &Overview<'_>, format: Format) -> io::Result<()> {
        if let Some(file) = &self.junit {
            file.write(&report::junit(overview)?)?;
        }
        if let Some(file) = &self.html {
            file.write(&report::run_page(overview))?;
        }
        if let Some(file) = &self.summary {
            file.write(&report::summary(overview))?;
        }
        if !self.github {
            return Ok(());
        }
        if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|it| !it.is_empty()) {
            let mut options = fs_err::OpenOptions::new();
            let mut file = options.create(true).append(true).open(path)?;
            file.write_all(home::hidden(&report::summary(overview)).as_bytes())?;
        }
        // GitHub reads workflow commands from both streams.
        match format {
            Format::Text => report::write_annotations(&mut io::stdout().lock(), overview),
            Format::Json => report::write_annotations(&mut io::stderr().lock(), overview),
        }
    }
}

/// Says of each toolchain without a judged case that it fails the run.
pub fn write_blind_spots(out: &mut impl Write, overview: &Overview<'_>) -> io::Result<()> {
    for sentence in overview.blind_spots() {
        writeln!(out, "FAIL: {sentence}")?;
    }
    Ok(())
}

/// Opens the report of a run: the answer, and if it is red, the groups.
pub fn write_answer(out: &mut impl Write, overview: &Overview<'_>) -> io::Result<()> {
    overview.answer().write(out, "")?;
    let groups = overview.triage.groups();
    if groups.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    report::write_groups(out, groups, overview.toolchains().len() > 1, false)?;
    writeln!(
        out,
        "`fwdcheck triage` shows a group with `--group ID`, and takes it with `--accept ID`.\n"
    )
}
