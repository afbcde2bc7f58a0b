//! Intel's real GPU driver, told to present any GPU and to execute nothing.
//!
//! Images are chosen, loaded and compiled for real. The results of kernels are garbage.

use std::io;
use std::path::{Path, PathBuf};

use fwdcheck_runtime::{DRIVER_VERSION, Gpu, Outcome};
use fwdcheck_system::process::{self, Ending, Scratch};

use super::cpu::lacks_device;
use super::program::Executable;

const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";
const LEVEL_ZERO_DRIVER: &str = "libze_intel_gpu.so.1";
const INSTALL_HINT: &str =
    "in fwdcheck's repository, `scripts/install-tools gpu-driver-26.27` installs both";

/// The driver's debug settings, and those that keep the run time on Level Zero's first adapter and off any cache.
const SETTINGS: [(&str, &str); 10] = [
    ("NEOReadDebugKeys", "1"),
    ("SetCommandStreamReceiver", "5"),
    ("UseAubStream", "0"),
    ("EnableLocalMemory", "0"),
    ("EnableLEO", "0"),
    ("UseExternalAllocatorForSshAndDsh", "0"),
    ("NEO_CACHE_PERSISTENT", "0"),
    ("SYCL_UR_USE_LEVEL_ZERO_V2", "0"),
    ("ONEAPI_DEVICE_SELECTOR", "level_zero:gpu"),
    ("IGC_ShaderDumpEnable", "1"),
];

#[derive(Debug, thiserror::Error)]
pub enum GpuDriverError {
    #[error("{} holds no GPU driver, as it lacks {LIBRARIES}/{LEVEL_ZERO_DRIVER}. A run needs that and ocloc; {INSTALL_HINT}", .0.display())]
    NotDriver(PathBuf),
    #[error(
        "there is no `ocloc` on PATH or beside the GPU driver. A run needs one; {INSTALL_HINT}"
    )]
    NoOcloc,
    #[error("the GPU driver does not present {gpu}: {reason}")]
    NoDevice { gpu: &'static str, reason: String },
    #[error("cannot run a program on the GPU driver: {0}")]
    Io(#[from] io::Error),
}

#[derive(Debug)]
pub struct GpuDriver {
    root: PathBuf,
    pub ocloc: PathBuf,
}

/// What became of one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launched {
    pub outcome: Outcome,
    /// What the driver compiled with; or the run time's error.
    pub detail: String,
}

impl GpuDriver {
    /// `folder` is where its packages are unpacked.
    pub fn open(folder: &Path, ocloc: Option<&Path>) -> Result<Self, GpuDriverError> {
        let root = std::path::absolute(folder)?;
        if !root.join(LIBRARIES).join(LEVEL_ZERO_DRIVER).exists() {
            return Err(GpuDriverError::NotDriver(folder.to_owned()));
        }
        let beside = root.with_file_name(format!("ocloc-{DRIVER_VERSION}/bin/ocloc"));
        let candidates = ocloc.map_or(vec![&*beside, Path::new("ocloc")], |it| vec![it]);
        let ocloc = candidates.into_iter().find_map(|it| which::which(it).ok());
        let ocloc = ocloc.ok_or(GpuDriverError::NoOcloc)?;
        Ok(Self { root, ocloc })
    }

    /// The program has run its kernels if it exits with 0. Its last line says why it has not.
    pub fn launch(
        &self,
        executable: Executable,
        args: &[String],
        gpu: &Gpu,
    ) -> Result<Launched, GpuDriverError> {
        let (file, program) = (executable.path, executable.program);
        let (libraries, dump) = (self.root.join(LIBRARIES), Scratch::new()?);
        let folders = [libraries.clone(), self.root.join("usr/lib")]
            .into_iter()
            .chain(program.library_folders.iter().cloned());
        let path = std::env::join_paths(folders).map_err(io::Error::other)?;
        // The packages come with the C library that they need.
        let loader = libraries.join("ld-linux-x86-64.so.2");
        let mut command = std::process::Command::new(if loader.exists() { &loader } else { file });
        if loader.exists() {
            command.arg("--library-path").arg(&path).arg(file);
        }
        let shape = if gpu.ip.architecture() == 12 && gpu.ip.release() < 50 {
            "1x6x16"
        } else {
            "2x4x16"
        };
        command
            .args(args)
            .current_dir(dump.path())
            .env_clear()
            .envs(SETTINGS)
            .env("LD_LIBRARY_PATH", &path)
            .env("ZE_ENABLE_ALT_DRIVERS", libraries.join(LEVEL_ZERO_DRIVER))
            .env("ProductFamilyOverride", gpu.name)
            .env("HardwareInfoOverride", shape)
            .env("IGC_DumpToCustomDir", dump.path());
        let output = process::run_merged(command, None, program.timeout)?;
        let text = String::from_utf8_lossy(&output.stdout);
        let ended = format!("it {}", output.ending);
        let last = text.lines().rfind(|it| !it.trim().is_empty());
        let last = last.unwrap_or(&ended).to_owned();
        if lacks_device(&output) {
            return Err(GpuDriverError::NoDevice {
                gpu: gpu.name,
                reason: last,
            });
        }
        let (outcome, detail) = match output.ending {
            Ending::TimedOut(_) => (Outcome::NotJudged, ended),
            _ if !output.succeeded() => (Outcome::Fails, last),
            _ => match compiled_with(dump.path())? {
                Some(options) => (Outcome::Compiles, options),
                None => (Outcome::Ready, String::new()),
            },
        };
        Ok(Launched { outcome, detail })
    }
}

/// Nothing if the driver's `dump` shows no compile.
fn compiled_with(dump: &Path) -> io::Result<Option<String>> {
    let files = Vec::from_iter(fs_err::read_dir(dump)?.flatten().map(|it| it.path()));
    let ends = |file: &Path, end| file.to_string_lossy().ends_with(end);
    if !files.iter().any(|it| ends(it, ".spv")) {
        return Ok(None);
    }
    let read = |is_internal| {
        let mut options = files.iter().filter(|it| ends(it, "_options.txt"));
        let file = options.find(|it| ends(it, "_internal_options.txt") == is_internal);
        file.map_or(Ok(String::new()), fs_err::read_to_string)
    };
    Ok(Some(as_passed(&read(false)?, &read(true)?)))
}

/// The options that the driver was passed, from those that it gave its compiler. It respells one, and makes others internal.
fn as_passed(options: &str, internal: &str) -> String {
    // The compiler of ESIMD puts a heading first.
    let options = options.trim_end_matches('\0').trim().lines().last();
    let mut passed = options
        .unwrap_or_default()
        .replace("-ze-opt-level=O", "-ze-opt-level=");
    if internal.contains("-cl-intel-enable-auto-large-GRF-mode") {
        passed += " -ze-intel-enable-auto-large-GRF-mode";
    }
    if internal.contains("-cl-intel-256-GRF-per-thread") {
        passed += " -ze-opt-large-register-file";
    }
    passed
}
