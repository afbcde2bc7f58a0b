//! What the terminal and the page both show of a binary's device code.

use std::collections::BTreeMap;

use fwdcheck_binary::Binary;
use fwdcheck_diagnose::inspect::{Coverage, Receiver, Row, Stage};

use crate::Detail;

pub fn origin(binary: &Binary) -> String {
    let release = |runtime: &str| match runtime.trim_matches(|c: char| !c.is_ascii_digit()) {
        "6" => ", the runtime of oneAPI 2023",
        "7" => ", the runtime of oneAPI 2024",
        "8" => ", the runtime of oneAPI 2025",
        "9" => ", the runtime of oneAPI 2026",
        _ => "",
    };
    match (&binary.compilers[..], &binary.runtime) {
        ([], None) => "the file does not name its compiler".to_owned(),
        ([], Some(runtime)) => format!(
            "the file does not name its compiler; it needs {runtime}{}",
            release(runtime)
        ),
        (compilers, _) => format!("built by {}", compilers.join(" and ")),
    }
}

/// One line of the table: the devices that have the same kernels with the same options.
pub struct Line {
    pub stage: Stage,
    pub devices: Vec<String>,
    pub kernels: usize,
    pub options: String,
}

pub fn lines(coverage: &Coverage<'_>, detail: Detail) -> Vec<Line> {
    let mut lines = BTreeMap::<_, (usize, Vec<String>)>::new();
    for (index, row) in coverage.rows.iter().enumerate() {
        let key = (
            row.stage,
            row.kernels.len(),
            options_cell(coverage, row, detail),
        );
        let (_, devices) = lines.entry(key).or_insert((index, Vec::new()));
        devices.push(detail.shown(&row.receiver.to_string()));
    }
    let mut lines = Vec::from_iter(lines);
    lines.sort_by_key(|(_, (first_row, _))| *first_row);
    let line = |((stage, kernels, options), (_, devices))| Line {
        stage,
        devices,
        kernels,
        options,
    };
    lines.into_iter().map(line).collect()
}

pub fn options_cell(coverage: &Coverage<'_>, row: &Row<'_>, detail: Detail) -> String {
    let mut parts = vec![detail.shown(row.options)];
    if !row.link_options.is_empty() {
        parts.push(format!("(link: {})", detail.shown(row.link_options)));
    }
    match row.receiver {
        Receiver::Gpu(gpu) if row.kernels.len() < coverage.kernel_count() => {
            let lacks = coverage.left_out_on_purpose(gpu).into_iter();
            parts.extend(
                lacks.map(|(lack, count)| format!("({count} left out for want of {lack})")),
            );
        }
        Receiver::Other(..) if row.stage == Stage::Ready => parts.push("(not recorded)".to_owned()),
        _ => {}
    }
    parts.join(" ").trim().to_owned()
}

/// What an Intel GPU gets that the table does not name.
pub fn fallback(coverage: &Coverage<'_>) -> String {
    let count = |stage| coverage.kernels_where(|row| row.stage == stage).len();
    let is_gpu = |row: &Row<'_>| !matches!(row.receiver, Receiver::Other(..));
    let whom = match coverage.rows.iter().any(is_gpu) {
        true => "Any other Intel GPU",
        false => "No Intel GPU has ready code: each",
    };
    let all = coverage.kernel_count();
    match (count(Stage::Jit), count(Stage::Unlinked)) {
        (0, 0) if all == 0 => "There is nothing to run.".to_owned(),
        (0, 0) => format!("{whom} fails to run the kernels, as there is no JIT image."),
        (_, 1..) => "Unlinked code gets its GPUs and options when a program is linked.".to_owned(),
        (jit, 0) if jit == all => format!("{whom} falls back to JIT."),
        (jit, 0) => format!(
            "{whom} falls back to JIT for {jit} of the {all} kernels, and fails to run the rest."
        ),
    }
}

impl Line {
    pub fn stage_name(&self) -> &'static str {
        match self.stage {
            Stage::Ready => "ready",
            Stage::Jit => "JIT",
            Stage::Unlinked => "unlinked",
        }
    }
}
