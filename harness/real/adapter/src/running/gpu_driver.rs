//! Intel's real GPU driver, told to present any GPU and to execute nothing.
//!
//! Images are chosen, loaded and compiled for real. The results of kernels are garbage.

use std::io;
use std::path::{Path, PathBuf};

use fwdcheck_runtime::{Gpu, Outcome};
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
        let beside = root.with_file_name(format!(
            "ocloc-{}/bin/ocloc",
            fwdcheck_runtime::DRIVER_VERSION
        ));
        let candidates = ocloc.map_or(vec![&*beside, Path::new("ocloc")], |it| vec![it]);
        let ocloc = candidates
            .into_iter()
            .find_map(|it| which::which(it).ok())
            .ok_or(GpuDriverError::NoOcloc)?;
        Ok(Self { root, ocloc })
    }

    /// The program has run its kernels if it exits with 0. Its last line says why it has not.
    pub fn launch(
        &self,
        Executable {
            path: file,
            program,
        }: Executable,
        args: &[String],
        gpu: &Gpu,
    ) -> Result<Launched, GpuDriverError> {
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
        let last = text
            .lines()
            .rfind(|it| !it.trim().is_empty())
            .map_or_else(|| format!("it {}", output.ending), str::to_owned);
        if lacks_device(&output) {
            return Err(GpuDriverError::NoDevice {
                gpu: gpu.name,
                reason: last,
            });
        }
        let dumped = Vec::from_iter(fs_err::read_dir(dump.path())?.flatten().map(|it| it.path()));
        let named = |end: &'static str| {
            dumped
                .iter()
                .filter(move |it| it.to_string_lossy().ends_with(end))
        };
        Ok(match output.ending {
            Ending::TimedOut(_) => Launched {
                outcome: Outcome::NotJudged,
                detail: format!("it {}", output.ending),
            },
            _ if !output.succeeded() => Launched {
                outcome: Outcome::Fails,
                detail: last,
            },
            _ if named(".spv").next().is_none() => Launched {
                outcome: Outcome::Ready,
                detail: String::new(),
            },
            _ => {
                let read = |is_internal| {
                    let file = named("_options.txt").find(|it| {
                        it.to_string_lossy().ends_with("_internal_options.txt") == is_internal
                    });
                    file.map_or(Ok(String::new()), fs_err::read_to_string)
                };
                Launched {
                    outcome: Outcome::Compiles,
                    detail: as_passed(&read(false)?, &read(true)?),
                }
            }
        })
    }
}

/// The options that the driver was passed, from those that it gave its compiler. It respells one, and makes others internal.
fn as_passed(options: &str, internal: &str) -> String {
    // The compiler of ESIMD puts a heading first.
    let options = options
        .trim_end_matches('\0')
        .trim()
        .lines()
        .last()
        .unwrap_or_default();
    let made_internal = [
        (
            "-cl-intel-enable-auto-large-GRF-mode",
            " -ze-intel-enable-auto-large-GRF-mode",
        ),
        (
            "-cl-intel-256-GRF-per-thread",
            " -ze-opt-large-register-file",
        ),
    ];
    let moved = made_internal.iter().filter(|(it, _)| internal.contains(it));
    let respelt = options.replace("-ze-opt-level=O", "-ze-opt-level=");
    moved.fold(respelt, |all, (_, it)| all + it)
}
