//! Running the real `clang-linker-wrapper` with stand-ins for its tools.
//!
//! Its options go to it as they are, however a dialect spells them.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use fwdcheck_core::dialect::{Dialect, IMPLIED_OPTION};
use fwdcheck_core::flags::{AotBackend, InputKind};
use fwdcheck_core::words::copy;
use fwdcheck_core::{Job, Tool, file_name};
use object::read::elf::{FileHeader, ProgramHeader};

use super::installation::Installation;
use super::made_up;
use super::printed::PrintedCall;
use super::sandbox::Sandbox;

/// The wrapper's own arguments come before it, the host linker's after.
pub const LINKER_PATH: &str = "--linker-path=";
const LIBRARIES: &str = "-sycl-device-libraries=";
const LIBRARY_FOLDER: &str = "-sycl-device-library-location=";
/// Takes the place of a hidden argument. The wrapper hands it on, and it does a linker no harm.
const HIDDEN: &str = "--undefined=fwdcheck_hidden_";
/// These would give temporary files random names, mix up the log, or run the user's own backend.
const DROPPED: [&str; 4] = [
    "--save-temps",
    "--wrapper-jobs=",
    "--ocloc-path=",
    "--no-canonical-prefixes",
];
const WINDOWS_LIBRARIES: &str = "windows-libraries";
const STAND_INS: [&str; 7] = [
    "clang",
    "fatbinary",
    "llvm-link",
    "llvm-spirv",
    "ptxas",
    "spirv-to-ir-wrapper",
    "sycl-post-link",
];

/// How much of the wrapper's work is done for real. The backends never are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only what `sycl-post-link` needs, as its table decides the backend calls.
    Shallow,
    Full,
}

impl Depth {
    fn real_tools(self) -> &'static str {
        match self {
            Self::Shallow => "spirv-to-ir-wrapper sycl-post-link",
            Self::Full => "spirv-to-ir-wrapper sycl-post-link llvm-link llvm-spirv clang",
        }
    }
}

/// A wrapper job, with what it takes to run it.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub call: &'a PrintedCall,
    pub program: &'a Path,
    pub installation: &'a Installation,
    pub sandbox: &'a Sandbox,
}

impl Invocation<'_> {
    pub fn command(&self, depth: Depth) -> io::Result<Command> {
        // The wrapper looks for tools beside its own executable first. Started through the dynamic
        // loader it finds none there, and takes the stand-ins from PATH.
        let stand_ins = self.sandbox.stand_ins("tools", STAND_INS)?;
        let folders = [&*stand_ins, &*self.installation.tools];
        let mut command = match dynamic_loader(self.program) {
            Some(loader) => {
                let mut command = self.sandbox.command(loader, &folders);
                command.arg(fs_err::canonicalize(self.program)?);
                command
            }
            None => self.sandbox.command(self.program, &folders),
        };
        let linker = self.call.value(LINKER_PATH);
        let linker = linker.and_then(|linker| host_linker(linker, self.installation));
        command
            .arg("--wrapper-verbose")
            .args(self.args()?)
            .env("FWDCHECK_COMPILER_TOOLS", &self.installation.tools)
            .env("FWDCHECK_REALLY_RUN", depth.real_tools())
            .env("FWDCHECK_LINKER", linker.unwrap_or_default());
        Ok(command)
    }

    /// The arguments that the wrapper acts on itself, or hands to a tool that is no stand-in.
    pub fn args_for_real_tools(&self) -> io::Result<Vec<String>> {
        let mut args = self.args()?;
        let for_backends = || Dialect::options().iter().chain([&IMPLIED_OPTION]);
        // Community clang has `clang-sycl-linker` read all but those that it hands on.
        let is_handed_on = |arg: &str| {
            !self.installation.is_community()
                || AotBackend::ALL.iter().any(|it| arg.contains(it.option()))
                    && !arg.contains("-Wl,")
        };
        args.retain(|arg| {
            !(for_backends().any(|option| arg.starts_with(option)) && is_handed_on(arg))
        });
        Ok(args)
    }

    fn args(&self) -> io::Result<Vec<String>> {
        let mut args = Vec::new();
        let mut is_for_linker = false;
        for (index, arg) in self.call.args.iter().enumerate() {
            let matches = |option: &&str| arg.starts_with(option) || arg.starts_with(&option[1..]);
            if let Some(linker) = arg.strip_prefix(LINKER_PATH).map(linker_name) {
                is_for_linker = true;
                let stand_in = self.sandbox.stand_ins("linker", [linker])?.join(linker);
                args.push(format!("{LINKER_PATH}{}", stand_in.display()));
            } else if arg.starts_with(LIBRARY_FOLDER) && self.call.has("-sycl-is-windows-msvc-env")
            {
                let folder = self.windows_libraries()?;
                args.push(format!("{LIBRARY_FOLDER}{}", folder.display()));
            } else if is_for_linker && self.is_hosts(arg) {
                args.push(format!("{HIDDEN}{index}"));
            } else if !DROPPED.iter().any(matches) {
                args.push(arg.clone());
            }
        }
        Ok(args)
    }

    /// Whether `arg` names a file or library of the host. Those hold no device code, searching them
    /// for it is much of a link's time, and the user's own may not be there at all.
    fn is_hosts(&self, arg: &str) -> bool {
        let is_wrappers = |option: &str| {
            let parts = ["sycl-", "-device-", "-tool-arg", "-spirv-"];
            parts.iter().any(|part| option.contains(part))
        };
        match (arg.strip_prefix("-l"), arg.split_once('=')) {
            (_, Some((option, _))) if option.starts_with('-') && is_wrappers(option) => false,
            (Some(library), _) => !self.sandbox.has_archive(library),
            _ if arg.starts_with("-L") => false,
            (_, Some((option, path))) if option.starts_with('-') => !self.sandbox.contains(path),
            _ => !self.sandbox.contains(arg),
        }
    }

    /// A Linux installation has the same device libraries under other names, all but MSVC's own.
    fn windows_libraries(&self) -> io::Result<PathBuf> {
        let folder = self.sandbox.root().join(WINDOWS_LIBRARIES);
        fs_err::create_dir_all(&folder)?;
        let names = self.call.value(LIBRARIES).unwrap_or_default().split(',');
        for name in names.filter(|name| !name.contains('/') && !folder.join(name).exists()) {
            let linux_name = Path::new(name).with_extension("o");
            let folders = self.installation.library_folders();
            let mut installed = folders.map(|it| it.join(&linux_name));
            match installed.find(|library| library.is_file()) {
                Some(library) => fs_err::os::unix::fs::symlink(library, folder.join(name))?,
                None => fs_err::write(folder.join(name), made_up::content(InputKind::Object))?,
            }
        }
        Ok(folder)
    }

    /// Makes a job of the wrapper what it would have been with the driver's own arguments.
    pub fn restore(&self, job: &mut Job) {
        if job.tool == Tool::Linker {
            job.args
                .retain(|arg| arg != "--verbose" || self.call.has(arg));
        }
        let windows_libraries = self.sandbox.root().join(WINDOWS_LIBRARIES);
        let windows_libraries = windows_libraries.to_string_lossy();
        for arg in &mut job.args {
            let index = arg.strip_prefix(HIDDEN).and_then(|it| it.parse().ok());
            if let Some(original) = index.and_then(|index: usize| self.call.args.get(index)) {
                *arg = copy(original);
            } else if arg.contains(&*windows_libraries)
                && let Some(folder) = self.call.value(LIBRARY_FOLDER)
            {
                *arg = arg.replace(&*windows_libraries, folder).into();
            }
        }
    }
}

fn linker_name(program: &str) -> &str {
    match Tool::of_program(program) {
        Tool::Linker => file_name(program),
        _ => "ld",
    }
}

/// The installed linker of that name: never a path that a flag gave.
pub fn host_linker(program: &str, installation: &Installation) -> Option<PathBuf> {
    let name = linker_name(program);
    installation.tool(name).or_else(|| which::which(name).ok())
}

/// The interpreter that an ELF program asks for.
fn dynamic_loader(program: &Path) -> Option<PathBuf> {
    let file = &object::ReadCache::new(std::fs::File::open(program).ok()?);
    let header = object::elf::FileHeader64::<object::Endianness>::parse(file).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, file).ok()?;
    let mut loaders = segments.iter().flat_map(|s| s.interpreter(endian, file));
    let loader = loaders.find_map(|loader| loader)?;
    Some(str::from_utf8(loader).ok()?.into())
}
