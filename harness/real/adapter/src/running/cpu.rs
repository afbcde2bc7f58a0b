//! OpenCL's CPU device, which really executes kernels.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use fwdcheck_system::process::{self, Output, Scratch};

use super::program::Executable;
use crate::RealCompiler;

pub const CPU_INSTALL_HINT: &str =
    "install oneAPI's compiler, or its OpenCL run time for CPUs (`intel-oneapi-runtime-opencl`)";

/// The words of the SYCL run time.
const NO_DEVICE: &str = "No device of requested type";

pub struct CpuDevice(Vec<(&'static str, OsString)>);

pub fn lacks_device(output: &Output) -> bool {
    !output.succeeded() && String::from_utf8_lossy(&output.stdout).contains(NO_DEVICE)
}

impl CpuDevice {
    /// Nothing if the compiler has no SYCL run time. Only a run shows whether that finds a device.
    pub fn of(compiler: &RealCompiler) -> Option<Self> {
        compiler.cpu_device_variables().map(Self)
    }

    /// With standard error in standard output.
    pub fn run(
        &self,
        Executable { path, program }: Executable,
        args: &[String],
    ) -> io::Result<Output> {
        let (mut command, folder) = (Command::new(path), Scratch::new()?);
        let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let libraries = std::env::join_paths(
            program
                .library_folders
                .iter()
                .cloned()
                .chain(std::env::split_paths(&inherited)),
        )
        .map_err(io::Error::other)?;
        command
            .args(args)
            .current_dir(folder.path())
            .env_clear()
            .envs(self.0.clone());
        command
            .env("LD_LIBRARY_PATH", libraries)
            .env("ONEAPI_DEVICE_SELECTOR", "opencl:cpu")
            .env("TMPDIR", folder.path());
        process::run_merged(command, None, program.timeout)
    }
}
