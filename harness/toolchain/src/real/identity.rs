//! A hash of everything in an installation that can change a trace.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

use super::cache::{read_checked, write_checked};
use super::installation::{CONFIG_VARIABLES, Installation};

/// The programs that a trace may run.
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

/// A launcher script is far smaller.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// Nothing if a file cannot be read, since a change in it would go unseen. `memory` keeps the
/// hashes of files between runs.
pub fn of(installation: &Installation, memory: &Path) -> Option<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    let mut add = |bytes: &[u8]| {
        hasher.update(&bytes.len().to_le_bytes()).update(bytes);
    };
    add(installation.driver.file_name()?.as_encoded_bytes());
    add(installation.version.as_bytes());
    add(installation.sample.as_bytes());
    add(installation.default_flags.join("\0").as_bytes());
    let variables = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_relevant));
    for (name, value) in variables.collect::<BTreeSet<_>>() {
        add(name.as_encoded_bytes());
        add(value.as_encoded_bytes());
    }
    for file in files(installation) {
        add(file.file_name()?.as_encoded_bytes());
        add(&content_hash(&file, memory)?);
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

fn files(installation: &Installation) -> BTreeSet<PathBuf> {
    let is_tool = |name: &str| TOOLS.contains(&name) || name.ends_with(".cfg");
    let is_library =
        |name: &str| LIBRARIES.iter().any(|start| name.starts_with(start)) && !name.ends_with(".a");
    let mut pending = vec![installation.driver.clone()];
    pending.extend(installation.config_files.iter().cloned());
    pending.extend(
        CONFIG_VARIABLES
            .iter()
            .filter_map(env::var_os)
            .map(PathBuf::from),
    );
    pending.extend(which::which("ld"));
    pending.extend(
        installation
            .program_folders()
            .flat_map(|folder| files_in(folder, is_tool)),
    );
    pending.extend(
        installation
            .library_folders()
            .flat_map(|folder| files_in(&folder, is_library)),
    );
    let mut files = BTreeSet::new();
    while let Some(file) = pending.pop() {
        let Ok(file) = file.canonicalize() else {
            continue;
        };
        if file.is_file() && !files.contains(&file) {
            pending.extend(named_by_script(&file));
            files.insert(file);
        }
    }
    files
}

fn files_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = entries.filter(move |entry| entry.file_name().to_str().is_some_and(&is_wanted));
    wanted.map(|entry| entry.path()).collect()
}

/// The code that a script may run: each of its words, as a path or beside the script.
fn named_by_script(file: &Path) -> Vec<PathBuf> {
    let Some((text, folder)) = script_text(file).zip(file.parent()) else {
        return Vec::new();
    };
    let quoted = text.split(['"', '\'']);
    let bare = text.split(|c: char| c.is_whitespace() || "\"'`=;(){}<>|&".contains(c));
    let words = quoted.chain(bare).filter(|word| !word.is_empty());
    let paths =
        words.flat_map(|word| [folder.join(word), folder.join(word.trim_start_matches('/'))]);
    paths.filter(|path| is_code(path)).collect()
}

/// Tells a script's helpers from its logs, which change with every run.
fn is_code(file: &Path) -> bool {
    let extension = file.extension().and_then(|extension| extension.to_str());
    let is_executable = |data: fs::Metadata| data.is_file() && data.mode() & 0o111 != 0;
    matches!(extension, Some("sh" | "bash" | "py" | "pl" | "cfg" | "rsp"))
        || file.metadata().is_ok_and(is_executable)
}

fn script_text(file: &Path) -> Option<String> {
    let mut reader = fs::File::open(file).ok()?.take(MAX_SCRIPT_BYTES);
    let mut start = [0; 2];
    reader.read_exact(&mut start).ok()?;
    (start == *b"#!").then(|| io::read_to_string(reader).ok())?
}

/// Hashes a file once: a change of its content also changes its ctime, which no tool can set back.
fn content_hash(file: &Path, memory: &Path) -> Option<Vec<u8>> {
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
    let remembered = memory.join(stamp);
    if let Some(hash) = read_checked(&remembered) {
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
    if is_settled {
        write_checked(&remembered, hash.as_bytes());
    }
    Some(hash.as_bytes().to_vec())
}
