//! What `driver`, `wrapper` and `post-link` share: running a Rust tool as if it were the real one.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use fwdcheck_core::config::Config;
use fwdcheck_toolchain::{BuiltIn, Executable, Settings, Surroundings, Toolchain};

use crate::output::Outcome;

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// The built-in toolchain to act as; it must come before the tool's own flags
    #[arg(long, value_name = "T", default_value = "reference")]
    toolchain: String,

    /// The folder that `driver --install` wrote, whose scripts pass this
    #[arg(long, value_name = "DIR", hide = true)]
    install_dir: Option<PathBuf>,

    /// The real tool's flags and files
    #[arg(
        value_name = "FLAGS",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    flags: Vec<String>,
}

impl ProgramArgs {
    pub fn built_in(&self) -> anyhow::Result<BuiltIn> {
        let toolchain = Toolchain::resolve(&self.toolchain, &Settings::default(), Config::NONE)?;
        toolchain.built_in().with_context(|| {
            format!(
                "`{}` is a real compiler: run its own tools, or name a built-in toolchain",
                self.toolchain
            )
        })
    }

    pub fn run(&self, program: Executable) -> anyhow::Result<Outcome> {
        let surroundings = Surroundings {
            directory: Path::new(""),
            install_dir: self.install_dir.as_deref(),
            timeout: Settings::default().timeout,
        };
        let output = self
            .built_in()?
            .run_program(program, &self.flags, surroundings);
        io::stdout().write_all(output.stdout.as_bytes())?;
        io::stderr().write_all(output.stderr.as_bytes())?;
        Ok(Outcome(output.status))
    }
}
