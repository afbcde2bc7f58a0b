//! `fwdcheck fuzz`.

use fwdcheck_fuzz::generate::{Sample, Scope};
use fwdcheck_toolchain::Toolchain;
use fwdcheck_trace::{OffloadModel, words};
use indicatif::{ProgressBar, ProgressFinish};

use crate::output::Outcome;

/// Generate command lines, and shrink each one that breaks a rule
#[derive(clap::Args)]
pub struct Args {}

/// Which command lines are generated.
#[derive(clap::Args)]
pub struct SampleArgs {
    /// The same seed gives the same command lines, whatever -j is
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Leave out archives, sanitizers, link modes, odd quoting and other vendors' targets
    #[arg(long)]
    core: bool,

    /// Generate for one offload model [default: both]
    #[arg(long, value_name = "MODEL")]
    offload_model: Option<Model>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Model {
    Old,
    New,
}

impl SampleArgs {
    pub fn sample(&self) -> Sample {
        Sample {
            seed: self.seed,
            scope: if self.core { Scope::Core } else { Scope::Full },
            model: self.offload_model.map(|model| match model {
                Model::Old => OffloadModel::Old,
                Model::New => OffloadModel::New,
            }),
        }
    }
}

/// A bar on standard error, if that is a terminal.
pub fn progress(length: u64) -> ProgressBar {
    ProgressBar::new(length).with_finish(ProgressFinish::AndClear)
}

/// What a shell line for `toolchain` starts with.
pub fn program_of(toolchain: &Toolchain) -> String {
    match toolchain {
        Toolchain::Real(real) => words::quote_shell(real.name()).into_owned(),
        Toolchain::BuiltIn(_) => "icpx".to_owned(),
    }
}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
