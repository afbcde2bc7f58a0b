//! What the terminal and the page both show of a binary's device code.

use fwdcheck_core::program::Program;
use fwdcheck_diagnose::inspect::{Compared, Costs, Coverage, Inspected, Receiver, Row, Stage};
use fwdcheck_rules::{in_backticks, kernels_in_words};

use crate::Verbosity;
use crate::text::{counted, grouped, names, size};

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
    let with_options = |row| (row, options_cell(coverage, row, verbosity));
    let rows = Vec::from_iter(coverage.rows.iter().map(with_options));
    let alike = grouped(&rows, |(row, options)| {
        (row.stage, row.kernels.len(), options)
    });
    let device = |(row, _): &&(&Row, _)| verbosity.shown(&row.receiver.to_string());
    let lines = alike.iter().map(|rows| Line {
        stage: rows[0].0.stage,
        devices: rows.iter().map(device).collect(),
        kernels: rows[0].0.kernels.len(),
        options: rows[0].1.clone(),
    });
    lines.collect()
}

fn options_cell(coverage: &Coverage<'_>, row: &Row<'_>, verbosity: Verbosity) -> String {
    let mut parts = vec![verbosity.shown(row.options)];
    if !row.link_options.is_empty() {
        parts.push(format!("(link: {})", verbosity.shown(row.link_options)));
    }
    match row.receiver {
        Receiver::Gpu(gpu) if row.kernels.len() < coverage.kernel_count() => {
            for (lack, count) in coverage.left_out_on_purpose(gpu) {
                parts.push(format!("({count} left out for want of {lack})"));
            }
        }
        Receiver::Other(..) if row.stage == Stage::Ready => parts.push("(not recorded)".to_owned()),
        _ => {}
    }
    parts.join(" ").trim().to_owned()
}

/// Sentences on sizes, spills, and GPU binaries that are not SYCL's, each with its label.
pub fn costs(files: &[&Inspected], verbosity: Verbosity) -> Vec<(&'static str, String)> {
    let costs = Costs::of(files.iter().flat_map(|it| &it.binary.images));
    let sizes = |costs: &Costs| {
        let sizes = costs
            .by_gpu
            .iter()
            .map(|(gpu, it)| format!("{gpu} {}", size(it.bytes)));
        let of_gpus = names(sizes, verbosity.limit(8));
        match costs.ir_bytes {
            0 => of_gpus,
            bytes => format!("{of_gpus}; SPIR-V for other GPUs {}", size(bytes)),
        }
    };
    let mut lines = Vec::from_iter((!costs.by_gpu.is_empty()).then(|| ("size", sizes(&costs))));
    let spilling = costs.by_gpu.iter().filter(|it| !it.1.spilling.is_empty());
    for (gpu, cost) in spilling.take(verbosity.limit(3)) {
        let worst = cost.spilling.iter().take(verbosity.limit(1)).map(|it| {
            let kernel = in_backticks(&it.kernel.to_string());
            format!("{kernel} ({} bytes)", it.spill_bytes)
        });
        let worst = Vec::from_iter(worst).join(", ");
        let (count, all) = (cost.spilling.len(), counted(cost.kernels, "kernel"));
        let text = format!("on {gpu}, {count} of {all}; the worst: {worst}");
        lines.push(("spills", text));
    }
    let others = Vec::from_iter(files.iter().flat_map(|it| &it.binary.other_binaries));
    if !others.is_empty() {
        let count = match others.len() {
            1 => "1 GPU binary".to_owned(),
            count => format!("{count} GPU binaries"),
        };
        let sizes = sizes(&Costs::of(others));
        let text = format!(
            "{count} outside SYCL's images, not judged, as the file's own code loads them: {sizes}"
        );
        lines.push(("also", text));
    }
    lines
}

/// Sentences on new spills and on growth.
pub fn new_costs(compared: &Compared) -> Vec<String> {
    let spills = compared.new_spills.iter().map(|it| {
        let (gpu, kernels) = (it.device.in_words(), kernels_in_words(&it.kernels));
        format!("{gpu} now spills registers in {kernels}")
    });
    let growth = compared.growth.iter().map(|it| {
        let (gpu, before, after) = (it.device.in_words(), size(it.bytes_before), size(it.bytes));
        format!("the code for {gpu} grows from {before} to {after}")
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
