//! What `lit.cfg.py` would say: the substitutions, features and PATH for a toolchain.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use fwdcheck_toolchain::{BuiltIn, RealCompiler, Toolchain, process};

use crate::lit::shell::quote;

/// The host that the built-in toolchains model.
const MODELLED_TRIPLE: &str = "x86_64-unknown-linux-gnu";
const MODELLED_TARGETS: &str = "x86-64 nvptx64 amdgcn spirv64";

/// The start of a name that `--print-targets` lists, and LLVM's name for its backend.
const BACKENDS: [(&str, &str); 9] = [
    ("x86", "x86"),
    ("nvptx", "nvptx"),
    ("amdgcn", "amdgpu"),
    ("spirv", "spirv"),
    ("aarch64", "aarch64"),
    ("thumb", "arm"),
    ("ppc", "powerpc"),
    ("riscv", "riscv"),
    ("systemz", "systemz"),
];

pub struct Site {
    pub built_in: Option<BuiltIn>,
    /// For each program that a test starts.
    pub timeout: Duration,
    pub substitutions: Vec<(String, String)>,
    pub features: Vec<String>,
    /// The compiler's folders, then the user's PATH.
    pub path: OsString,
}

/// What differs between toolchains.
struct Compiler {
    c_driver: String,
    cxx_driver: String,
    /// The program that takes `-cc1`.
    frontend: String,
    triple: String,
    targets: String,
    resources: String,
    has_zstd: bool,
    folders: Vec<PathBuf>,
}

impl Compiler {
    fn built_in() -> Self {
        Self {
            c_driver: "clang".to_owned(),
            cxx_driver: "clang++".to_owned(),
            frontend: "clang".to_owned(),
            triple: MODELLED_TRIPLE.to_owned(),
            targets: MODELLED_TARGETS.to_owned(),
            resources: ".".to_owned(),
            has_zstd: true,
            folders: Vec::new(),
        }
    }

    fn real(real: &RealCompiler, timeout: Duration) -> Self {
        let driver = real.path();
        let name = driver.file_name().unwrap_or_default().to_string_lossy();
        let c_name = name.replace("clang++", "clang").replace("icpx", "icx");
        let or_driver = |path: PathBuf| match path.is_file() {
            true => path,
            false => driver.to_owned(),
        };
        let frontend = or_driver(real.tools_folder().join("clang"));
        // A compiler that cannot tell lacks the features, and the tests that need them say so.
        let ask = |flag| {
            let mut command = Command::new(&frontend);
            command.arg(flag);
            let output = process::run(command, None, timeout);
            let answer = output.map(|output| output.stdout).unwrap_or_default();
            String::from_utf8_lossy(&answer).trim().to_owned()
        };
        let mut command = Command::new(&frontend);
        command.args(["-###", "-gz=zstd", "-c", "-x", "c", "/dev/null"]);
        let has_zstd = process::run_merged(command, None, timeout).is_ok_and(|it| {
            String::from_utf8_lossy(&it.stdout).contains("--compress-debug-sections=zstd")
        });
        let word = |path: &Path| quote(&path.to_string_lossy()).into_owned();
        let is_c_driver = c_name == name && (name.starts_with("clang") || name == "icx");
        let folders = [real.tools_folder()].into_iter().chain(driver.parent());
        Self {
            c_driver: word(&or_driver(driver.with_file_name(c_name))),
            cxx_driver: match is_c_driver {
                true => word(driver) + " --driver-mode=g++",
                false => word(driver),
            },
            frontend: word(&frontend),
            triple: ask("-dumpmachine"),
            targets: ask("--print-targets"),
            resources: ask("-print-resource-dir"),
            has_zstd,
            folders: folders.map(Path::to_owned).collect(),
        }
    }
}

impl Site {
    /// The run's own `features` and `substitutions` come on top.
    pub fn new(
        toolchain: &Toolchain,
        features: &[&str],
        substitutions: &[(String, String)],
        timeout: Duration,
    ) -> Self {
        let real = toolchain.real();
        let compiler = real.map_or_else(Compiler::built_in, |real| Compiler::real(real, timeout));
        let (c_driver, triple) = (&compiler.c_driver, &compiler.triple);
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = compiler.folders.iter().cloned();
        let path = env::join_paths(folders.chain(env::split_paths(&inherited)));
        let path = path.unwrap_or(inherited);

        let includes = format!("{}/include", compiler.resources);
        let quoted = quote(&includes);
        let cc1_flags = format!("-cc1 -internal-isystem {quoted} -nostdsysteminc");
        let own = [
            ("%clang", c_driver.clone()),
            ("%clangxx", compiler.cxx_driver.clone()),
            ("%clang_cl", format!("{c_driver} --driver-mode=cl")),
            ("%clang_cpp", format!("{c_driver} --driver-mode=cpp")),
            ("%clang_cc1", format!("{} {cc1_flags}", compiler.frontend)),
            ("%resource_dir", includes),
            ("%target_triple", triple.clone()),
            ("%itanium_abi_triple", triple.clone()),
            ("%ms_abi_triple", "x86_64-pc-windows-msvc".to_owned()),
            ("%PATH%", literal(&path.to_string_lossy())),
            ("%{pathsep}", ":".to_owned()),
            ("%{fs-sep}", "/".to_owned()),
            ("%{fs-src-root}", "/".to_owned()),
            ("%{fs-tmp-root}", "/".to_owned()),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));

        let features = features
            .iter()
            .chain(&["clang", "shell", "native", "symlinks"]);
        let mut features = Vec::from_iter(features.map(ToString::to_string));
        features.extend([format!("target={triple}"), format!("host={triple}")]);
        if triple.starts_with("x86_64") {
            features.push("target-x86_64".to_owned());
            features.extend(triple.contains("linux").then(|| "x86_64-linux".to_owned()));
        }
        for (target, backend) in BACKENDS {
            if (compiler.targets.split_whitespace()).any(|word| word.starts_with(target)) {
                features.push(format!("{backend}-registered-target"));
            }
        }
        features.extend(compiler.has_zstd.then(|| "zstd".to_owned()));
        let has_libraries = |folder: PathBuf| folder.join("libsycl-crt.bc").exists();
        if real.is_none_or(|real| real.library_folders().any(has_libraries)) {
            features.push("libdevice".to_owned());
        }
        for tool in ["sycl-post-link", "llvm-spirv"] {
            if real.is_some_and(|it| it.tools_folder().join(tool).is_file()) {
                features.push(tool.to_owned());
            }
        }
        Self {
            built_in: toolchain.built_in(),
            timeout,
            substitutions: [&own, substitutions].concat(),
            features,
            path,
        }
    }
}

/// A value in which nothing more is substituted.
fn literal(text: &str) -> String {
    text.replace('%', "%%")
}

/// `%s`, `%t` and their like, for the test `source` that writes to the folder `output`.
pub fn path_substitutions(source: &Path, output: &Path) -> Vec<(String, String)> {
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let folder = source.parent().unwrap_or(source);
    let temporary = output.join(format!("{name}.tmp"));
    let mut table = Vec::new();
    for key in ["%basename_t", "%{s:basename}", "%{t:stem}"] {
        table.push((key.to_owned(), literal(&name)));
    }
    for (letter, path) in [
        ('s', source),
        ('S', folder),
        ('p', folder),
        ('t', &temporary),
        ('T', output),
    ] {
        let text = literal(&path.to_string_lossy());
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let real = literal(&real.to_string_lossy());
        let escaped = text.replace('@', r"\@").replace('&', r"\&");
        table.extend([
            (format!("%:{letter}"), text.trim_start_matches('/').into()),
            (format!("%{{/{letter}:regex_replacement}}"), escaped),
            (format!("%{{{letter}:real}}"), real.clone()),
            (format!("%{{/{letter}:real}}"), real),
            (format!("%/{letter}"), text.clone()),
            (format!("%{letter}"), text),
        ]);
    }
    table
}
