//! A real ocloc: runs it on an empty kernel, and reads from the binary what it built.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use fwdcheck_core::devices::OclocRelease;
use fwdcheck_core::program::Build;
use fwdcheck_ocloc::{Answer, Binary, DRIVER_ARGUMENTS, Ocloc, group, names_input};
use fwdcheck_system::process::{self, Ending, Output, Scratch};

const INSTALL_HINT: &str =
    "Install Intel's compute runtime (Debian: intel-ocloc), or run scripts/install-ocloc.";

const INPUT: &str = "kernel.spv";
const SPEC_CONSTANTS: &str = "constants.txt";
const OUTPUT: &str = "kernel.out";

/// The SPIR-V of `kernel void k() {}`, an instruction a line.
#[rustfmt::skip]
const KERNEL: &[u32] = &[
    0x0723_0203, 0x0001_0000, 0, 5, 0, // version 1.0, ids below 5
    0x2_0011, 4,                       // OpCapability Addresses
    0x2_0011, 6,                       // OpCapability Kernel
    0x3_000E, 2, 2,                    // OpMemoryModel Physical64 OpenCL
    0x4_000F, 6, 3, b'k' as u32,       // OpEntryPoint Kernel %3 "k"
    0x2_0013, 1,                       // %1 = OpTypeVoid
    0x3_0021, 2, 1,                    // %2 = OpTypeFunction %1
    0x5_0036, 1, 3, 0, 2,              // %3 = OpFunction %1 None %2
    0x2_00F8, 4,                       // %4 = OpLabel
    0x1_00FD,                          // OpReturn
    0x1_0038,                          // OpFunctionEnd
];

/// How the lines start that ocloc prints whether or not it fails.
const CHATTER: [&str; 5] = [
    "Auto-detected",
    "Build succeeded",
    "Compilation from IR",
    "Warning!",
    "Command was:",
];

#[derive(Debug, thiserror::Error)]
pub enum OclocError {
    #[error("there is no program `{}`. {INSTALL_HINT}", .0.display())]
    NotFound(PathBuf),
    #[error("`{}` does not answer `query OCL_DRIVER_VERSION` as an ocloc does. {INSTALL_HINT}", .0.display())]
    NotOcloc(PathBuf),
    #[error("`{}` cannot build an empty kernel, so the compiler behind it (libigc) may be missing: {reason}", program.display())]
    CannotBuild { program: PathBuf, reason: String },
    #[error("cannot run ocloc: {0}")]
    Io(#[from] io::Error),
    #[error("cannot read the binary that ocloc built: {0}")]
    Binary(#[from] object::Error),
}

#[derive(Debug)]
pub struct RealOcloc {
    program: PathBuf,
    version: String,
    has_legacy_library: bool,
    timeout: Duration,
}

impl RealOcloc {
    /// Takes a path, or a name on PATH, and makes sure that it can build.
    pub fn open(program: impl AsRef<Path>, timeout: Duration) -> Result<Self, OclocError> {
        let name = program.as_ref();
        let program = which::which(name).map_err(|_| OclocError::NotFound(name.to_owned()))?;
        let mut ocloc = Self {
            program: std::path::absolute(program)?,
            version: String::new(),
            has_legacy_library: false,
            timeout,
        };

        let scratch = Scratch::new()?;
        ocloc.run(&scratch, &["query", "OCL_DRIVER_VERSION"])?;
        let version = fs_err::read_to_string(scratch.path().join("OCL_DRIVER_VERSION"))
            .map_err(|_| OclocError::NotOcloc(name.to_owned()))?;
        ocloc.version = version.trim_end_matches(['\0', '\n']).to_owned();

        ocloc.has_legacy_library =
            ocloc.release() == Some(OclocRelease::V26_27) && ocloc.refusal("skl")?.is_none();

        // A broken installation would otherwise look like a refusal of every command line.
        let help = ocloc.run(&scratch, &["ids", "--help"])?.stdout;
        let help = String::from_utf8_lossy(&help);
        let listed = help.split_once("acronyms:").map_or("", |(_, list)| list);
        let own = listed
            .split([',', ' ', '.', '\n'])
            .filter(|it| !it.is_empty());
        let mut reason = String::new();
        for device in own.take(2).chain(["dg1"]) {
            match ocloc.refusal(device)? {
                None => return Ok(ocloc),
                Some(refusal) if reason.is_empty() => reason = refusal,
                Some(_) => {}
            }
        }
        Err(OclocError::CannotBuild {
            program: name.to_owned(),
            reason,
        })
    }

    fn refusal(&self, device: &str) -> Result<Option<String>, OclocError> {
        Ok(self.compile(&["-device", device])?.error)
    }

    pub fn path(&self) -> &Path {
        &self.program
    }

    /// What it says of its own sources and of the compiler behind it.
    pub(crate) fn revisions(&self) -> Result<Vec<u8>, OclocError> {
        let scratch = Scratch::new()?;
        let mut said = self.version.clone().into_bytes();
        said.push(self.has_legacy_library.into());
        for query in ["NEO_REVISION", "IGC_REVISION"] {
            self.run(&scratch, &["query", query])?;
            said.extend(std::fs::read(scratch.path().join(query)).unwrap_or_default());
        }
        Ok(said)
    }

    /// As it prints it: `26.27.039122`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The modelled release that it should equal.
    pub fn release(&self) -> Option<OclocRelease> {
        let release = self.version.parse().ok()?;
        Some(if self.has_legacy_library {
            OclocRelease::V26_27Legacy
        } else {
            release
        })
    }

    /// What it makes of the arguments that [`fwdcheck_ocloc::compile`] takes. A refusal, a crash or a
    /// time-out is an answer. The files that they name are neither read nor written.
    pub fn compile<S: AsRef<str>>(&self, args: &[S]) -> Result<Answer, OclocError> {
        let scratch = Scratch::new()?;
        let kernel: Vec<u8> = KERNEL.iter().flat_map(|word| word.to_le_bytes()).collect();
        fs_err::write(scratch.path().join(INPUT), kernel)?;
        fs_err::write(scratch.path().join(SPEC_CONSTANTS), "0: 0\n")?;
        let args = with_own_files(self.release().unwrap_or_default(), args);
        let output = self.run(&scratch, &args)?;
        if !output.succeeded() {
            let timed_out = matches!(output.ending, Ending::TimedOut(_));
            return Ok(Answer {
                timed_out,
                ..Answer::refused(complaint(&output))
            });
        }
        Ok(Answer::built(read_output(scratch.path())?))
    }

    fn run(&self, scratch: &Scratch, args: &[&str]) -> io::Result<Output> {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(scratch.path());
        // -allow_caching would use the user's own cache.
        command.env("NEO_CACHE_DIR", scratch.path().join("cache"));
        process::run_merged(command, None, self.timeout)
    }
}

/// The arguments with every file and folder in the working folder.
fn with_own_files<S: AsRef<str>>(release: OclocRelease, args: &[S]) -> Vec<&str> {
    let (ocloc, mut words) = (Ocloc::model(release), Vec::new());
    // ocloc may take a first word that is no option for another of its commands.
    let starts_with_option = group(ocloc, args).next().is_some_and(|it| it.is_valid);
    let reads_spirv = group(ocloc, args).any(|argument| argument.name == "-spirv_input");
    if !names_input(ocloc, args) {
        words.extend(DRIVER_ARGUMENTS);
    } else if !(starts_with_option && reads_spirv) {
        words.push("-spirv_input");
    }
    for argument in group(ocloc, args) {
        words.push(argument.name);
        words.extend(argument.values.iter().map(|value| match argument.name {
            "-file" => INPUT,
            "-output" | "-o" => OUTPUT,
            "-out_dir" => ".",
            "-cache_dir" => "cache",
            "-spec_const" => SPEC_CONSTANTS,
            _ => value.as_ref(),
        }));
    }
    words
}

fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stdout);
    let is_complaint =
        |line: &&str| !line.is_empty() && !CHATTER.iter().any(|start| line.starts_with(start));
    match (output.ending, text.lines().find(is_complaint)) {
        (Ending::Exited(_), Some(line)) => line.to_owned(),
        (ending, Some(line)) => format!("ocloc {ending}: {line}"),
        (ending, None) => format!("ocloc {ending}"),
    }
}

/// The binary's name depends on the release, the device and five options, so it is found by its content.
fn read_output(folder: &Path) -> Result<Vec<Binary>, OclocError> {
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_file() {
            continue;
        }
        let image = match fwdcheck_binary::read(&entry.path()) {
            Err(fwdcheck_binary::Error::NotBinary) => continue,
            read => read.map_err(io::Error::other)?.images.pop(),
        };
        let builds = image.into_iter().flat_map(|image| image.builds);
        let binaries =
            Vec::from_iter(builds.map(|Build { ip, options, .. }| Binary { ip, options }));
        if !binaries.is_empty() {
            return Ok(binaries);
        }
    }
    Ok(Vec::new())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        "-device pvc",
        "-output kernel.out -file kernel.spv -output_no_suffix -spirv_input -device pvc"
    )]
    #[case(
        "-file /a.cl -o /b -out_dir /c",
        "-spirv_input -file kernel.spv -o kernel.out -out_dir ."
    )]
    #[case(
        "disasm -file /a -spirv_input",
        "-spirv_input disasm -file kernel.spv -spirv_input"
    )]
    fn the_users_files_are_left_alone(#[case] given: &str, #[case] passed: &str) {
        let args: Vec<_> = given.split(' ').collect();
        assert_eq!(
            with_own_files(OclocRelease::V26_27, &args).join(" "),
            passed
        );
    }
}
