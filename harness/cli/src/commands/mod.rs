//! One module for each subcommand that has logic of its own.

mod audit;
mod check;
mod completions;
mod diff;
mod driver;
mod explain;
mod export;
mod fidelity;
mod filecheck;
mod fuzz;
mod identify;
mod init;
mod inspect;
mod man;
mod merge;
mod ocloc;

mod requirements;
mod run;
mod toolchains;
mod trace;
mod triage;

use fwdcheck_toolchain::Executable;

use crate::output::Outcome;
use crate::program::ProgramArgs;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Trace(trace::Args),
    Check(check::Args),
    Diff(diff::Args),
    Fuzz(fuzz::Args),
    Audit(audit::Args),
    Inspect(inspect::Args),
    Triage(triage::Args),
    Merge(merge::Args),
    Explain(explain::Args),
    Export(export::Args),
    Init(init::Args),
    Requirements(requirements::Args),
    Fidelity(fidelity::Args),
    Identify(identify::Args),
    Toolchains(toolchains::Args),
    Ocloc(ocloc::Args),
    Filecheck(filecheck::Args),
    Driver(driver::Args),
    /// The Rust linker wrapper, with the flags of clang-linker-wrapper
    ///
    /// Its inputs are objects that `fwdcheck driver -c` wrote, or the packager's --image= in their place.
    #[command(after_help = "\
Examples:
  fwdcheck wrapper --dry-run --device-compiler=sycl:spir64_gen=-q a.o
  fwdcheck wrapper --toolchain oneapi-2025.3 --dry-run '--gpu-tool-arg=-options -DA' \\
      --image=triple=spir64_gen-unknown-unknown,arch=pvc")]
    Wrapper(ProgramArgs),
    /// The Rust post-link tool, with the flags of sycl-post-link
    ///
    /// It splits LLVM IR, given as text, and leaves out of a table what its targets cannot run.
    #[command(after_help = "\
Example:
  fwdcheck post-link -split=kernel -symbols -o intel_gpu_tgllp,intel_gpu_dg1,out.table kernels.ll")]
    PostLink(ProgramArgs),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    /// `whole` describes the program, for the commands that document it.
    pub fn run(self, whole: fn() -> clap::Command) -> anyhow::Result<Outcome> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Check(args) => check::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Fuzz(args) => fuzz::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Triage(args) => triage::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Export(args) => export::run(args),
            Self::Init(args) => init::run(args),
            Self::Requirements(args) => requirements::run(args),
            Self::Fidelity(args) => fidelity::run(args),
            Self::Identify(args) => identify::run(args),
            Self::Toolchains(args) => toolchains::run(args),
            Self::Ocloc(args) => ocloc::run(args),
            Self::Filecheck(args) => filecheck::run(args),
            Self::Driver(args) => driver::run(args),
            Self::Wrapper(args) => args.run(Executable::Wrapper),
            Self::PostLink(args) => args.run(Executable::PostLink),
            Self::Completions(args) => completions::run(args, whole()),
            Self::Man(args) => man::run(args, whole()),
        }
    }
}
