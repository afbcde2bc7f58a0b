//! `fwdcheck driver`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use fwdcheck_core::words::join_shell;
use fwdcheck_system::output::{ensure_replaceable, write_atomically};
use fwdcheck_toolchain::{BuiltIn, Executable};

use crate::output::{self, Outcome};
use crate::program::ProgramArgs;

/// The Rust driver, with the flags of icpx
///
/// With -### it prints its jobs. Without, it writes objects that hold only their images, and runs
/// ocloc and opencl-aot from PATH.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck driver -### -fsycl -fsycl-targets=intel_gpu_pvc a.cpp
  fwdcheck driver --toolchain oneapi-2025.3 -fsycl --offload-new-driver -c a.cpp -o a.o
  fwdcheck driver --toolchain upstream-tokens --install fake/bin")]
pub struct Args {
    /// Write the driver and its sibling tools into DIR as scripts, to stand in for a real compiler
    #[arg(long, value_name = "DIR")]
    install: Option<PathBuf>,

    /// The sibling tool to run instead, which an installed script passes
    #[arg(long, hide = true, value_parser = program_named)]
    program: Option<Executable>,

    #[command(flatten)]
    tool: ProgramArgs,
}

fn program_named(name: &str) -> Result<Executable, &'static str> {
    Executable::named(name).ok_or("no such program")
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    match &args.install {
        Some(folder) => install(&args.tool.built_in()?, folder),
        None => args.tool.run(args.program.unwrap_or(Executable::Driver)),
    }
}

const SCRIPT_START: &str = "#!/bin/sh\nexec ";
const SCRIPT_END: &str = " -- \"$@\"\n";

fn is_installed_script(text: &str) -> bool {
    let command = text.strip_prefix(SCRIPT_START);
    let command = command.and_then(|it| it.strip_suffix(SCRIPT_END));
    command.is_some_and(|it| it.contains("--install-dir=") && it.contains(" --program="))
}

fn install(toolchain: &BuiltIn, folder: &Path) -> anyhow::Result<Outcome> {
    let folder = std::path::absolute(folder)?;
    let fwdcheck = std::env::current_exe()?;
    let names = Executable::ALL.map(|program| toolchain.program_name(program));
    // All are tested first, as half an installation would mix with another compiler's tools.
    for script in names.map(|name| folder.join(name)) {
        ensure!(
            script.symlink_metadata().ok().is_none_or(|it| it.is_file()),
            "cannot write {}: it exists and is no script of fwdcheck's; name another folder",
            script.display()
        );
        ensure_replaceable(&script, "script", is_installed_script)?;
    }
    let mut out = output::stdout();
    for name in names {
        let command = join_shell(&[
            &*fwdcheck.to_string_lossy(),
            "driver",
            &format!("--toolchain={}", toolchain.name()),
            &format!("--install-dir={}", folder.display()),
            &format!("--program={name}"),
        ]);
        let script = folder.join(name);
        write_atomically(&script, [SCRIPT_START, &command, SCRIPT_END].concat())?;
        fs_err::set_permissions(&script, PermissionsExt::from_mode(0o755))?;
        writeln!(out, "{}", script.display())?;
    }
    out.flush()?;
    Ok(Outcome::HOLDS)
}
