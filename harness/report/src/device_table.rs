//! What the terminal and the page both show of a binary's device code.

use std::collections::BTreeMap;

use fwdcheck_core::program::Program;
use fwdcheck_diagnose::inspect::{Compared, Costs, Coverage, Inspected, Receiver, Row, Stage};
use fwdcheck_rules::{in_backticks, kernels_in_words};

use crate::Verbosity;
use crate::text::{counted, names, size};

pub fn origin(binary: &Program) -> String {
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

pub fn lines(coverage: &Coverage<'_>, verbosity: Verbosity) -> Vec<Line> {
    let mut lines = BTreeMap::<_, (usize, Vec<String>)>::new();
    for (index, row) in coverage.rows.iter().enumerate() {
        let key = (
            row.stage,
            row.kernels.len(),
            options_cell(coverage, row, verbosity),
        );
        let (_, devices) = lines.entry(key).or_insert((index, Vec::new()));
        devices.push(verbosity.shown(&row.receiver.to_string()));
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

pub fn options_cell(coverage: &Coverage<'_>, row: &Row<'_>, verbosity: Verbosity) -> String {
    let mut parts = vec![verbosity.shown(row.options)];
    if !row.link_options.is_empty() {
        parts.push(format!("(link: {})", verbosity.shown(row.link_options)));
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

/// Sentences on sizes, spills, and GPU binaries that are not SYCL's, each with its label.
pub fn costs(files: &[&Inspected], verbosity: Verbosity) -> Vec<(&'static str, String)> {
    let costs = Costs::of(files.iter().flat_map(|it| &it.binary.images));
    let listed = |items: Vec<String>| names(items.iter().map(String::as_str), verbosity.limit(8));
    let sizes = |costs: &Costs| {
        let of_gpus = listed(
            costs
                .by_gpu
                .iter()
                .map(|(gpu, it)| format!("{gpu} {}", size(it.bytes)))
                .collect(),
        );
        if costs.ir_bytes > 0 {
            format!("{of_gpus}; SPIR-V for other GPUs {}", size(costs.ir_bytes))
        } else {
            of_gpus
        }
    };
    let mut lines = Vec::from_iter((!costs.by_gpu.is_empty()).then(|| ("size", sizes(&costs))));
    for (gpu, cost) in costs
        .by_gpu
        .iter()
        .filter(|(_, it)| !it.spilling.is_empty())
        .take(verbosity.limit(3))
    {
        let shown = cost.spilling.iter().take(verbosity.limit(1)).map(|it| {
            format!(
                "{} ({} bytes)",
                in_backticks(&it.kernel.to_string()),
                it.spill_bytes
            )
        });
        lines.push((
            "spills",
            format!(
                "on {gpu}, {} of {}; the worst: {}",
                cost.spilling.len(),
                counted(cost.kernels, "kernel"),
                Vec::from_iter(shown).join(", ")
            ),
        ));
    }
    let others = Vec::from_iter(files.iter().flat_map(|it| &it.binary.other_binaries));
    if !others.is_empty() {
        let count = if others.len() == 1 {
            "1 GPU binary".to_owned()
        } else {
            format!("{} GPU binaries", others.len())
        };
        lines.push((
            "also",
            format!(
                "{count} outside SYCL's images, not judged, as the file's own code loads them: {}",
                sizes(&Costs::of(others))
            ),
        ));
    }
    lines
}

/// Sentences on new spills and on growth.
pub fn new_costs(compared: &Compared) -> Vec<String> {
    let spills = compared.new_spills.iter().map(|it| {
        format!(
            "{} now spills registers in {}",
            it.device.in_words(),
            kernels_in_words(&it.kernels)
        )
    });
    let growth = compared.growth.iter().map(|it| {
        format!(
            "the code for {} grows from {} to {}",
            it.device.in_words(),
            size(it.bytes_before),
            size(it.bytes)
        )
    });
    spills.chain(growth).collect()
}

impl Line {
    pub fn stage_name(&self) -> &'static str {
        match self.stage {
            Stage::Ready => "AOT",
            Stage::Jit => "JIT",
            Stage::Unlinked => "unlinked",
        }
    }
}
