//! `fwdcheck fidelity --gpu-driver`: what fwdcheck says that GPUs do, against the real GPU driver.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, ensure};
use fwdcheck_core::Scenario;
use fwdcheck_fuzz::fidelity::{Evidence, LaunchCompared, compare_launches};
use fwdcheck_fuzz::generate::ProgramBuild;
use fwdcheck_runtime::{DRIVER_VERSION, Gpu};
use fwdcheck_toolchain::Toolchain;
use fwdcheck_toolchain::real::running::GpuDriver;
use serde::Serialize;
use serde_json::json;

use super::comparison::percent;
use crate::commands::fuzz::progress;
use crate::options::for_each_in_order;
use crate::output::{self, Format, Outcome};

/// One of each kind that the driver treats differently.
const USUAL_GPUS: [&str; 12] = [
    "tgllp", "adl-p", "acm-g10", "acm-g11", "pvc", "mtl-u", "mtl-h", "arl-h", "bmg-g21", "bmg-g31",
    "lnl-m", "ptl-u",
];

#[derive(Clone, Copy, Default, Serialize)]
struct Score {
    compared: usize,
    equal: usize,
}

impl Score {
    fn add(&mut self, is_equal: bool) {
        self.compared += 1;
        self.equal += usize::from(is_equal);
    }
}

pub fn run(
    builds: &[ProgramBuild],
    [real, model]: [&Toolchain; 2],
    driver: &GpuDriver,
    mut gpus: Vec<&'static Gpu>,
    min: f64,
    format: Format,
) -> anyhow::Result<Outcome> {
    let compiler = real
        .real()
        .context("`--gpu-driver` needs a real compiler, as a simulated one builds nothing")?;
    if gpus.is_empty() {
        gpus.extend(Gpu::all().iter().filter(|it| USUAL_GPUS.contains(&it.name)));
    }
    let (mut out, bar) = (output::stdout(), progress(builds.len() as u64));
    if format == Format::Text {
        writeln!(
            out,
            "# the simulated GPU driver {DRIVER_VERSION} against the real one, with programs of {}",
            real.title()
        )?;
    }
    let (mut scores, mut options, mut not_built) =
        (BTreeMap::<_, Score>::new(), Score::default(), 0);
    let compare = |build: &ProgramBuild| {
        Ok(compare_launches(build, compiler, model, driver, &gpus).inspect(|_| bar.inc(1))?)
    };
    for_each_in_order(builds, compare, |build, compared| {
        let Scenario { id, steps, .. } = &build.scenario;
        let line = build.scenario.shell_line("icpx");
        if let Err(failure) = &compared {
            not_built += 1;
            if format == Format::Text {
                let reason = failure.reason();
                writeln!(out, "\n{id} does not build: {reason}\n  $ {line}")?;
            }
        }
        let mut wrong = compared.unwrap_or_default();
        for it in &wrong {
            let score = scores.entry((it.evidence, it.model)).or_default();
            score.add(it.is_right());
            if let Some(is_equal) = it.has_real_options() {
                options.add(is_equal);
            }
        }
        wrong.retain(|it| !it.is_right() || it.has_real_options() == Some(false));
        match format {
            _ if wrong.is_empty() => {}
            Format::Json => {
                let record = json!({"id": id, "steps": steps, "launches": wrong});
                output::write_json_line(&mut out, &record)?;
            }
            Format::Text => {
                writeln!(out, "\n{id}\n  $ {line}")?;
                for it in &wrong {
                    writeln!(out, "  {}", in_words(it))?;
                }
            }
        }
        Ok(())
    })?;
    let built = builds.len() - not_built;
    match format {
        Format::Json => {
            let scores = Vec::from_iter(scores.iter().map(|((from, model), score)| json!({"from": from, "offload_model": model, "score": score})));
            let summary = json!({"real": real.title(), "model": model.title(), "driver": DRIVER_VERSION, "programs": built, "not_built": not_built, "gpus": gpus.len(), "scores": scores, "options": options});
            output::write_json_line(&mut out, &summary)?;
        }
        Format::Text => {
            writeln!(
                out,
                "\n{built} programs on {} GPUs; {not_built} more do not build",
                gpus.len()
            )?;
            for ((evidence, model), Score { compared, equal }) in &scores {
                writeln!(
                    out,
                    "{equal} of {compared} outcomes equal, from {} in the {model} offload model",
                    source(*evidence)
                )?;
            }
            let Score { compared, equal } = options;
            writeln!(
                out,
                "{equal} of {compared} compile with the options foretold"
            )?;
        }
    }
    out.flush()?;
    ensure!(
        built > 0,
        "{} builds none of the programs, so nothing was run",
        real.title()
    );
    let is_enough = |it: &Score| it.compared == 0 || percent(it.equal, it.compared) >= min;
    Ok(Outcome::holds_if(
        scores.values().chain([&options]).all(is_enough),
    ))
}

fn source(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Binary => "the binary",
        Evidence::Flags => "the flags",
    }
}

fn in_words(it: &LaunchCompared) -> String {
    let foretold = it
        .options
        .as_ref()
        .filter(|_| it.is_right())
        .unwrap_or(&it.why);
    format!(
        "{} on {}, from {}: {} ({foretold}); really {} ({})",
        it.kernel,
        it.gpu,
        source(it.evidence),
        it.outcome,
        it.real_outcome,
        it.real_detail
    )
}
