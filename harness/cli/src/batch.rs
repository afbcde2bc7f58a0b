//! What `check` and `diff` share: scenarios go in, and one answer comes before the text of each.

use std::io::Write;

use fwdcheck_core::Scenario;
use fwdcheck_diagnose::audit::Pasted;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_report::Answer;
use fwdcheck_rules::wanted::WantedDevices;
use fwdcheck_toolchain::{Evaluator, Toolchain};

use crate::options::{GpuArgs, OclocArgs, ScenarioArgs, UsersToolchainArgs};
use crate::output::{Format, Unjudged};

#[derive(clap::Args)]
pub struct BatchArgs {
    #[command(flatten)]
    pub toolchain: UsersToolchainArgs,

    #[command(flatten)]
    gpus: GpuArgs,

    #[command(flatten)]
    ocloc: OclocArgs,

    /// On a real compiler, judge only what it says, which is four times as fast
    #[arg(long)]
    no_build: bool,

    #[arg(long, value_enum, default_value_t)]
    pub format: Format,

    #[command(flatten)]
    input: ScenarioArgs,
}

pub struct Batch {
    pub args: BatchArgs,
    pub scenarios: Vec<Pasted>,
    pub toolchain: Toolchain,
    /// For each line of JSON.
    pub config: Option<String>,
    ocloc: Ocloc,
    wanted: WantedDevices,
}

impl Batch {
    pub fn start(args: BatchArgs) -> anyhow::Result<Self> {
        let mut scenarios = args.input.pasted()?;
        scenarios.iter_mut().for_each(Pasted::read_libraries);
        Ok(Self {
            toolchain: args.toolchain.start_for(&scenarios)?,
            config: args.toolchain.execution.config_name(),
            ocloc: args.ocloc.resolve(&args.toolchain.execution)?,
            wanted: args.gpus.wanted(&[])?,
            scenarios,
            args,
        })
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator {
            wanted: &self.wanted,
            builds: !self.args.no_build,
            ..Evaluator::new(&self.toolchain, &self.ocloc)
        }
    }

    /// The line before a scenario's text, if there may be several.
    pub fn heading(&self, scenario: &Scenario) -> Option<String> {
        let is_batch = self.args.input.is_batch();
        is_batch.then(|| format!("\n# {}", scenario.id))
    }

    /// `text` is that of all scenarios, and `counts` sums them up.
    pub fn finish(
        &self,
        out: &mut impl Write,
        answer: &Answer,
        text: &[u8],
        counts: &str,
        unjudged: &Unjudged,
    ) -> anyhow::Result<()> {
        let (format, is_batch) = (self.args.format, self.args.input.is_batch());
        if format == Format::Text {
            let execution = &self.args.toolchain.execution;
            answer.write(out, &execution.heading(&self.toolchain, &self.ocloc))?;
            out.write_all(text)?;
            if is_batch && !counts.is_empty() {
                writeln!(out, "\n# {counts}")?;
            }
        }
        if is_batch {
            unjudged.write(out, format, self.scenarios.len())?;
        }
        out.flush()?;
        OclocArgs::ensure_all_answered(&self.ocloc)
    }
}
