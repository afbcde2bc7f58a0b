//! A hash of everything in an installation that can change an answer.
//!
//! There is none for a script or a launcher, which can start or read anything.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::content::{Content, Kind};
use super::installation::Installation;
use super::sandbox::CONFIG_VARIABLES;

/// The compiler's programs that a trace or a build may run.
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

/// Those of binutils.
const HOST_TOOLS: &[&str] = &["ar", "ld", "ld.bfd", "ld.gold"];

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

const OCLOC_LIBRARIES: &[&str] = &["libocloc", "libig", "libopencl-clang"];
const OCLOC_VARIABLE_PREFIXES: &[&str] = &["IGC_", "NEO"];

/// Where a machine keeps its own programs.
const SYSTEM_FOLDERS: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

/// Nothing if a change could go unseen. `memory` keeps the hashes of files between runs.
pub fn of(installation: &Installation, memory: &Path) -> Option<blake3::Hash> {
    if !installation.is_started_directly() {
        return None;
    }
    let mut key = Key::new(memory, is_relevant)?;
    key.add(installation.driver.file_name()?.as_encoded_bytes());
    key.add(installation.version.as_bytes());
    key.add(installation.sample.as_bytes());
    key.add(installation.default_flags.join("\0").as_bytes());
    key.add_files(programs(installation), |kind| kind == Kind::Tool)?;
    let own = files_in(installation.program_folders(), is_host_tool);
    let on_path = HOST_TOOLS.iter().flat_map(which::which);
    key.add_files(own.into_iter().chain(on_path), |kind| kind != Kind::Other)?;
    let configs = CONFIG_VARIABLES.iter().filter_map(env::var_os);
    let data = configs
        .map(PathBuf::from)
        .chain(installation.config_files.iter().cloned())
        .chain(data_files(installation))
        .chain(files_in(loaders_folders(), is_library));
    key.add_files(data, |_| true)?;
    Some(key.hasher.finalize())
}

/// Whether [`of`] covers the compiler's program of that name.
pub fn covers(name: &str) -> bool {
    is_tool(name) || is_host_tool(name)
}

/// The compiler's own files, without what belongs to the machine: paths, variables and the system's
/// programs.
pub fn of_build(installation: &Installation, memory: Option<&Path>) -> Option<blake3::Hash> {
    let is_systems = |file: &PathBuf| SYSTEM_FOLDERS.iter().any(|it| file.starts_with(it));
    let files = programs(installation).chain(data_files(installation));
    let resolved = BTreeSet::from_iter(files.flat_map(|file| file.canonicalize()));
    let own = resolved.iter().filter(|it| it.is_file() && !is_systems(it));
    let hashes: BTreeSet<_> = own
        .map(|it| Some(Content::of(it, memory)?.hash))
        .collect::<Option<_>>()?;
    let mut hasher = blake3::Hasher::new();
    hasher.update(installation.default_flags.join("\0").as_bytes());
    for hash in hashes {
        hasher.update(&hash);
    }
    Some(hasher.finalize())
}

/// As [`of`], for an ocloc that `said` this of itself.
pub fn of_ocloc(program: &Path, said: &[u8], memory: &Path) -> Option<blake3::Hash> {
    let program = program.canonicalize().ok()?;
    let beside =
        [".", "../lib", "../lib64", "../lib/x86_64-linux-gnu"].map(|it| program.with_file_name(it));
    let folders = beside.into_iter().chain(loaders_folders());
    let libraries = files_in(folders, |name| starts_with_any(name, OCLOC_LIBRARIES));
    // The program only calls libocloc, so that has to be among them.
    let mut names = libraries.iter().filter_map(|it| it.file_name()?.to_str());
    names.find(|name| name.starts_with(OCLOC_LIBRARIES[0]))?;
    let mut key = Key::new(memory, |name| {
        starts_with_any(name, OCLOC_VARIABLE_PREFIXES)
    })?;
    key.add(said);
    key.add_files([program], |kind| kind == Kind::Tool)?;
    key.add_files(libraries, |_| true)?;
    Some(key.hasher.finalize())
}

struct Key<'a> {
    hasher: blake3::Hasher,
    memory: &'a Path,
}

impl<'a> Key<'a> {
    /// It starts with the variables that steer the tool. A preloaded library can change any tool.
    fn new(memory: &'a Path, steers: impl Fn(&str) -> bool) -> Option<Self> {
        if env::var_os("LD_PRELOAD").is_some_and(|it| !it.is_empty()) {
            return None;
        }
        let hasher = blake3::Hasher::new();
        let mut key = Self { hasher, memory };
        let variables = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(&steers));
        for (name, value) in variables.collect::<BTreeSet<_>>() {
            key.add(name.as_encoded_bytes());
            key.add(value.as_encoded_bytes());
        }
        Some(key)
    }

    fn add(&mut self, bytes: &[u8]) {
        self.hasher.update(&bytes.len().to_le_bytes()).update(bytes);
    }

    /// Each goes in under the name by which it is found, so that it shows where a link leads.
    fn add_files(
        &mut self,
        files: impl IntoIterator<Item = PathBuf>,
        is_known: impl Fn(Kind) -> bool,
    ) -> Option<()> {
        for file in BTreeSet::from_iter(files).iter().filter(|it| it.is_file()) {
            let content = Content::of(file, Some(self.memory)).filter(|it| is_known(it.kind))?;
            self.add(file.file_name()?.as_encoded_bytes());
            self.add(&content.hash);
        }
        Some(())
    }
}

fn is_relevant(variable: &str) -> bool {
    VARIABLES.contains(&variable)
        || CONFIG_VARIABLES.contains(&variable)
        || starts_with_any(variable, VARIABLE_PREFIXES)
}

fn is_tool(name: &str) -> bool {
    let version = name.strip_prefix("clang-");
    TOOLS.contains(&name) || version.is_some_and(|it| it.parse::<u32>().is_ok())
}

fn is_host_tool(name: &str) -> bool {
    HOST_TOOLS.contains(&name)
}

fn is_library(name: &str) -> bool {
    starts_with_any(name, LIBRARIES) && !name.ends_with(".a")
}

fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}

fn programs(installation: &Installation) -> impl Iterator<Item = PathBuf> {
    let tools = files_in(installation.program_folders(), is_tool);
    tools.into_iter().chain([installation.driver.clone()])
}

fn data_files(installation: &Installation) -> impl Iterator<Item = PathBuf> {
    let configs = files_in(installation.program_folders(), |it| it.ends_with(".cfg"));
    (configs.into_iter()).chain(files_in(installation.library_folders(), is_library))
}

fn loaders_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap_or_default()).collect()
}

fn files_in(
    folders: impl IntoIterator<Item = impl AsRef<Path>>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<PathBuf> {
    let entries = folders.into_iter().flat_map(fs::read_dir).flatten();
    let is_wanted = |entry: &fs::DirEntry| entry.file_name().to_str().is_some_and(&is_wanted);
    let wanted = entries.flatten().filter(is_wanted);
    wanted.map(|entry| entry.path()).collect()
}
