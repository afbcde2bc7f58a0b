//! `fwdcheck post-link`.

use fwdcheck_toolchain::Executable;

use crate::output::Outcome;
use crate::program::ProgramArgs;

/// The Rust post-link tool, with the flags of sycl-post-link
///
/// It splits LLVM IR, given as text, and leaves out of a table what its targets cannot run.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fwdcheck post-link -split=kernel -symbols -o intel_gpu_tgllp,intel_gpu_dg1,out.table kernels.ll")]
pub struct Args {
    #[command(flatten)]
    tool: ProgramArgs,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    args.tool.run(Executable::PostLink)
}
