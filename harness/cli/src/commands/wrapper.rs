//! `fwdcheck wrapper`.

use fwdcheck_toolchain::Executable;

use crate::output::Outcome;
use crate::program::ProgramArgs;

/// The Rust linker wrapper, with the flags of clang-linker-wrapper
///
/// Its inputs are objects that `fwdcheck driver -c` wrote, or the packager's --image= in their place.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck wrapper --dry-run --device-compiler=sycl:spir64_gen=-q a.o
  fwdcheck wrapper --toolchain oneapi-2025.3 --dry-run '--gpu-tool-arg=-options -DA' \\
      --image=triple=spir64_gen-unknown-unknown,arch=pvc")]
pub struct Args {
    #[command(flatten)]
    tool: ProgramArgs,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    args.tool.run(Executable::Wrapper)
}
