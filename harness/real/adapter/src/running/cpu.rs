//! OpenCL's CPU device, which really executes kernels.

use std::ffi::OsString;
use std::process::Command;
use std::{env, io};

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
        compiler.installation().cpu_device_variables().map(Self)
    }

    /// With standard error in standard output.
    pub fn run(&self, executable: Executable, args: &[String]) -> io::Result<Output> {
        let Executable { path, program } = executable;
        let (mut command, folder) = (Command::new(path), Scratch::new()?);
        let mut libraries = program.library_folders.clone();
        let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        libraries.extend(env::split_paths(&inherited));
        let libraries = env::join_paths(libraries).map_err(io::Error::other)?;
        command
            .args(args)
            .current_dir(folder.path())
            .env_clear()
            .envs(self.0.clone())
            .env("LD_LIBRARY_PATH", libraries)
            .env("ONEAPI_DEVICE_SELECTOR", "opencl:cpu")
            .env("TMPDIR", folder.path());
        process::run_merged(command, None, program.timeout)
    }
}
