//! A hash of everything in an installation that can change a trace.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

use super::checked::{read_checked, write_checked};
use super::installation::Installation;
use super::sandbox::CONFIG_VARIABLES;
use super::script::Script;

/// The programs that a trace or a build may run.
const TOOLS: &[&str] = &[
    "append-file",
    "clang",
    "clang++",
    "clang-linker-wrapper",
    "clang-offload-bundler",
    "clang-offload-deps",
    "clang-offload-packager",
    "clang-offload-wrapper",
    "clang-sycl-linker",
    "dpcpp",
    "file-table-tform",
    "icpx",
    "icx",
    "ld",
    "ld.bfd",
    "ld.gold",
    "ld.lld",
    "llc",
    "lld",
    "llvm-ar",
    "llvm-foreach",
    "llvm-link",
    "llvm-objcopy",
    "llvm-offload-binary",
    "llvm-spirv",
    "spirv-to-ir-wrapper",
    "sycl-post-link",
];

/// In a shared build the compiler's code is in these; and the driver names the device libraries
/// that it finds.
const LIBRARIES: &[&str] = &["libLLVM", "libclang", "libsycl-", "libspirv", "devicelib-"];

const VARIABLES: &[&str] = &[
    "CCC_OVERRIDE_OPTIONS",
    "CL",
    "CLANG_NO_DEFAULT_CONFIG",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "CUDA_PATH",
    "C_INCLUDE_PATH",
    "HIP_PATH",
    "LIBRARY_PATH",
    "ROCM_PATH",
    "_CL_",
];
const VARIABLE_PREFIXES: &[&str] = &["SYCL_", "__INTEL_", "INTEL_"];

/// The scratch folder sets these anew.
const OVERRIDDEN: &[&str] = &["OLDPWD", "PWD", "TEMP", "TMP", "TMPDIR"];
/// Where a machine keeps the programs that a launcher script helps itself to.
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin",
    "/etc",
    "/proc",
    "/sbin",
    "/sys",
    "/usr/bin",
    "/usr/sbin",
];

/// Nothing if a file cannot be found or read, since a change in it would go unseen. `memory` keeps
/// the hashes of files between runs.
pub fn of(installation: &Installation, memory: &Path) -> Option<blake3::Hash> {
    let mut roots = programs_and_libraries(installation);
    roots.extend(
        CONFIG_VARIABLES
            .iter()
            .filter_map(env::var_os)
            .map(PathBuf::from),
    );
    roots.extend(installation.config_files.iter().cloned());
    roots.extend(which::which("ld"));
    let inputs = Inputs::from(roots);
    if !inputs.is_complete {
        return None;
    }
    let mut hasher = blake3::Hasher::new();
    let mut add = |bytes: &[u8]| {
        hasher.update(&bytes.len().to_le_bytes()).update(bytes);
    };
    add(installation.driver.file_name()?.as_encoded_bytes());
    add(installation.version.as_bytes());
    add(installation.sample.as_bytes());
    add(installation.default_flags.join("\0").as_bytes());
    let steers = |name: &str| {
        is_relevant(name) || (inputs.variables.contains(name) && !OVERRIDDEN.contains(&name))
    };
    let variables = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(steers));
    for (name, value) in variables.collect::<BTreeSet<_>>() {
        add(name.as_encoded_bytes());
        add(value.as_encoded_bytes());
    }
    for file in &inputs.files {
        add(file.file_name()?.as_encoded_bytes());
        add(&content_hash(file, Some(memory))?);
    }
    Some(hasher.finalize())
}

/// As [`of`], without what belongs to the machine: paths, variables and the system's programs.
pub fn of_build(installation: &Installation, memory: Option<&Path>) -> Option<blake3::Hash> {
    let is_systems = |file: &PathBuf| SYSTEM_FOLDERS.iter().any(|it| file.starts_with(it));
    let files = Inputs::from(programs_and_libraries(installation)).files;
    let own = files.iter().filter(|file| !is_systems(file));
    let hashes: BTreeSet<_> = own
        .map(|it| content_hash(it, memory))
        .collect::<Option<_>>()?;
    let mut hasher = blake3::Hasher::new();
    hasher.update(installation.default_flags.join("\0").as_bytes());
    for hash in hashes {
        hasher.update(&hash);
    }
    Some(hasher.finalize())
}

fn is_relevant(variable: &str) -> bool {
    VARIABLES.contains(&variable)
        || CONFIG_VARIABLES.contains(&variable)
        || VARIABLE_PREFIXES
            .iter()
            .any(|start| variable.starts_with(start))
}

fn programs_and_libraries(installation: &Installation) -> Vec<PathBuf> {
    let is_tool = |name: &str| TOOLS.contains(&name) || name.ends_with(".cfg");
    let is_library =
        |name: &str| LIBRARIES.iter().any(|start| name.starts_with(start)) && !name.ends_with(".a");
    let tools = installation
        .program_folders()
        .flat_map(|it| files_in(it, is_tool));
    let libraries = installation
        .library_folders()
        .flat_map(|it| files_in(&it, is_library));
    tools
        .chain(libraries)
        .chain([installation.driver.clone()])
        .collect()
}

/// Some files, and all that the scripts among them read.
struct Inputs {
    files: BTreeSet<PathBuf>,
    variables: BTreeSet<String>,
    /// No script sources a file that cannot be found.
    is_complete: bool,
}

impl From<Vec<PathBuf>> for Inputs {
    fn from(roots: Vec<PathBuf>) -> Self {
        let (mut seen, mut variables, mut is_complete) = (BTreeSet::new(), BTreeSet::new(), true);
        let mut pending: Vec<_> = roots.into_iter().map(|file| (file, false)).collect();
        while let Some((file, is_sourced)) = pending.pop() {
            let Some(file) = file.canonicalize().ok().filter(|file| file.is_file()) else {
                continue;
            };
            if !seen.insert((file.clone(), is_sourced)) {
                continue;
            }
            let script = match is_sourced {
                true => Script::sourced_from(&file).ok(),
                false => Script::at(&file),
            };
            let Some(script) = script else { continue };
            let sourced = script.sourced_files();
            is_complete &= sourced.is_some();
            variables.extend(script.variables());
            pending.extend(script.named_files().into_iter().map(|file| (file, false)));
            pending.extend(sourced.into_iter().flatten().map(|file| (file, true)));
        }
        Self {
            files: seen.into_iter().map(|(file, _)| file).collect(),
            variables,
            is_complete,
        }
    }
}

fn files_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = entries.filter(move |entry| entry.file_name().to_str().is_some_and(&is_wanted));
    wanted.map(|entry| entry.path()).collect()
}

/// Hashes a file once: a change of its content also changes its ctime, which no tool can set back.
fn content_hash(file: &Path, memory: Option<&Path>) -> Option<Vec<u8>> {
    let data = file.metadata().ok()?;
    let stamp = format!(
        "{}-{}-{}-{}.{}-{}.{}",
        data.dev(),
        data.ino(),
        data.size(),
        data.mtime(),
        data.mtime_nsec(),
        data.ctime(),
        data.ctime_nsec()
    );
    let remembered = memory.map(|memory| memory.join(stamp));
    if let Some(hash) = remembered.as_deref().and_then(read_checked) {
        return Some(hash);
    }
    // A second write within one tick of the file system's clock would leave the stamp as it is.
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs();
    let is_settled = now.saturating_sub_signed(data.ctime()) > 2;
    let mut hasher = blake3::Hasher::new();
    let hash = hasher
        .update_reader(fs::File::open(file).ok()?)
        .ok()?
        .finalize();
    if let (true, Some(remembered)) = (is_settled, remembered) {
        write_checked(&remembered, hash.as_bytes());
    }
    Some(hash.as_bytes().to_vec())
}

/// What an ocloc's answers depend on: what it `said` of itself, and the files that a rebuild changes.
pub fn of_ocloc(program: &Path, said: &[u8]) -> blake3::Hash {
    let program = program
        .canonicalize()
        .unwrap_or_else(|_| program.to_owned());
    let beside =
        [".", "../lib", "../lib64", "../lib/x86_64-linux-gnu"].map(|it| program.with_file_name(it));
    let searched = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = beside.into_iter().chain(std::env::split_paths(&searched));
    let entries =
        folders.flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let is_its = |name: &str| name.starts_with("libocloc") || name.starts_with("libigc");
    let libraries = entries.filter(|it| is_its(&it.file_name().to_string_lossy()));
    let mut files: Vec<_> = libraries.map(|it| it.path()).chain([program]).collect();
    files.sort();
    let mut hasher = blake3::Hasher::new();
    hasher.update(said);
    for file in files {
        let stamp = file
            .metadata()
            .ok()
            .map(|it| (it.len(), it.modified().ok()));
        hasher.update(format!("{file:?} {stamp:?}").as_bytes());
    }
    hasher.finalize()
}
