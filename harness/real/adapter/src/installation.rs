//! What a compiler says of itself: its version, its tools and its configuration files.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use fwdcheck_core::flags::{CL_MODE, Syntax};
use fwdcheck_core::{Scenario, response_files};
use fwdcheck_system::process::{self, Ending};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::RealError;
use super::content::is_native;
use super::placeholders::Placeholders;
use super::printed::PrintedPlan;
use super::sandbox::Sandbox;

/// Debian's clang 24 has no compiler-rt for SPIR-V, and its error names this way out.
const WITHOUT_LIBRARIES: &str = "--no-offloadlib";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    /// With its year and update: `2025.3`.
    OneApi(String),
    IntelLlvm,
    /// Community LLVM, with its major version. It lacks DPC++'s flags.
    Clang(String),
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OneApi(release) => write!(f, "oneapi-{release}"),
            Self::IntelLlvm => f.write_str("intel-llvm"),
            Self::Clang(major) => write!(f, "clang-{major}"),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Installation {
    /// Symbolic links are kept: a driver takes its mode from its name.
    pub driver: PathBuf,
    pub tools: PathBuf,
    pub version: String,
    pub family: Family,
    pub config_files: Vec<PathBuf>,
    pub default_flags: Vec<String>,
    /// Flags without which it compiles nothing, for want of parts that play no role in forwarding.
    pub needed_flags: Vec<String>,
    /// What it makes of one fixed command line, which shows the system's headers and libraries that it finds.
    pub sample: String,
}

impl Installation {
    pub fn probe(
        name: &str,
        taught_flags: &[String],
        timeout: Duration,
    ) -> Result<Self, RealError> {
        let missing = |reason| RealError::Missing {
            name: name.to_owned(),
            reason,
        };
        let unsuitable = |reason| RealError::Unsuitable {
            name: name.to_owned(),
            reason,
        };
        let driver = locate(name).map_err(missing)?;
        let mut sandbox = Sandbox::new()?;
        let ask = |sandbox: &Sandbox, args: &[&str]| {
            let mut command = sandbox.command(&driver, &[]);
            command.args(taught_flags).args(args);
            answer(command, timeout).map_err(missing)
        };

        sandbox.make_up_inputs(&Scenario::new("", vec![vec!["a.cpp".to_owned()]]))?;
        let mut sample = ask(&sandbox, &["-###", "-fsycl", "-c", "a.cpp"])?;
        let error = PrintedPlan::parse(&sample).error;
        let lacks_library = error.is_some_and(|it| it.contains(WITHOUT_LIBRARIES));
        if lacks_library {
            let args = ["-###", "-fsycl", WITHOUT_LIBRARIES, "-c", "a.cpp"];
            sample = ask(&sandbox, &args)?;
        }
        let banner = match version_line(&sample) {
            Some(_) => sample.clone(),
            None => ask(&sandbox, &["--version"])?,
        };
        let version = version_line(&banner).ok_or_else(|| {
            unsuitable(match banner.lines().find(|line| !line.trim().is_empty()) {
                Some(line) => format!("`--version` says `{line:.200}`"),
                None => "`--version` prints nothing".to_owned(),
            })
        })?;
        let plan = PrintedPlan::parse(&sample);
        if let Some(error) = plan.error {
            return Err(unsuitable(format!(
                "`-fsycl -c a.cpp` gives `{error}`; if every command needs a flag, list it under `flags` in fwdcheck.toml"
            )));
        }
        if !plan.calls.iter().any(|call| call.has("-fsycl-is-device")) {
            return Err(unsuitable("`-fsycl` compiles no device code".to_owned()));
        }

        let field = |label| banner.lines().filter_map(move |it| it.strip_prefix(label));
        let tools = field("InstalledDir: ").next().map(Path::new);
        let tools = tools.or(driver.parent()).unwrap_or(&driver).to_owned();
        let oneapi = number_after("oneAPI DPC\\+\\+/C\\+\\+ Compiler", r"\d+\.\d+", &version);
        let takes_xs = || {
            let answer = ask(&sandbox, &["-###", "-fsycl", "-Xs", "-g", "a.cpp"])?;
            let plan = PrintedPlan::parse(&answer);
            Ok::<_, RealError>(plan.error.is_none() && !plan.calls.is_empty())
        };
        let family = match (oneapi, number_after("clang version", r"\d+", &version)) {
            (Some(release), _) => Family::OneApi(release),
            (None, Some(major)) if !has_mark_of_dpcpp(&banner, &plan, &tools) && !takes_xs()? => {
                Family::Clang(major)
            }
            (None, _) => Family::IntelLlvm,
        };
        let placeholders = Placeholders::new(&sandbox, &tools);
        let sample = plan.calls.iter().flat_map(|call| &call.args);
        let mut installation = Self {
            version,
            config_files: field("Configuration file: ").map(PathBuf::from).collect(),
            default_flags: Vec::new(),
            needed_flags: Vec::from_iter(lacks_library.then(|| WITHOUT_LIBRARIES.to_owned())),
            sample: sample.map(|arg| placeholders.apply(arg) + "\0").collect(),
            driver,
            tools,
            family,
        };
        installation.read_default_flags()?;
        Ok(installation)
    }

    pub fn read_default_flags(&mut self) -> Result<(), RealError> {
        let as_flag = |file: &PathBuf| format!("--config={}", file.display());
        let configs: Vec<_> = self.config_files.iter().map(as_flag).collect();
        self.default_flags = response_files::expand(&configs, Path::new(""))?;
        Ok(())
    }

    /// Whether the driver is machine code among the compiler's own programs.
    pub fn is_started_directly(&self) -> bool {
        let is_beside = |driver: PathBuf| {
            let mut folders = self.program_folders().flat_map(Path::canonicalize);
            folders.any(|folder| driver.parent() == Some(&folder))
        };
        is_native(&self.driver) && self.driver.canonicalize().is_ok_and(is_beside)
    }

    /// Whether it is a DPC++ that compiles, and so is broken without one of its tools. Community
    /// clang is packaged without some, and `driver --install` writes only a few.
    pub fn needs_all_its_tools(&self) -> bool {
        !self.is_community() && self.tool("clang").is_some_and(|it| is_native(&it))
    }

    /// The scenario as the driver is given it, after `taught_flags`. `icx-cl` and `clang-cl` read every
    /// step in the spelling of `cl`, and so must fwdcheck.
    pub fn as_run(&self, scenario: &Scenario, taught_flags: &[String]) -> Scenario {
        let mut scenario = scenario.clone();
        let is_cl = self.driver.to_string_lossy().ends_with("-cl");
        for step in scenario
            .steps
            .iter_mut()
            .filter(|it| it.archive().is_none())
        {
            *step = step.edited(|words| {
                words.splice(0..0, self.needed_flags.iter().chain(taught_flags).cloned());
                if is_cl && !Syntax::of(words).is_cl() {
                    words.insert(0, CL_MODE.to_owned());
                }
            });
        }
        scenario
    }

    pub fn is_community(&self) -> bool {
        matches!(self.family, Family::Clang(_))
    }

    /// The folders with its programs: oneAPI has its tools in `bin/compiler`, and its drivers in `bin`.
    pub fn program_folders(&self) -> impl Iterator<Item = &Path> {
        let depth = 1 + usize::from(self.tools.ends_with("bin/compiler"));
        self.tools.ancestors().take(depth)
    }

    pub fn library_folders(&self) -> impl Iterator<Item = PathBuf> {
        let beside = |folder: &Path| ["../lib", "../lib64"].map(|name| folder.join(name));
        // intel/llvm keeps them in `lib/dpcpp-MAJOR/sycl`.
        let with_versioned = |lib: PathBuf| {
            let entries = std::fs::read_dir(&lib).into_iter().flatten().flatten();
            let versioned =
                entries.filter(|it| it.file_name().to_string_lossy().starts_with("dpcpp-"));
            let mut folders: Vec<_> = versioned.map(|it| it.path().join("sycl")).collect();
            folders.sort();
            folders.into_iter().chain([lib])
        };
        self.program_folders()
            .flat_map(beside)
            .flat_map(with_versioned)
    }

    /// The environment in which its programs find OpenCL's CPU device: the compiler's own, or else one that the machine has.
    /// Nothing without a SYCL run time.
    pub fn cpu_device_variables(&self) -> Option<Vec<(&'static str, OsString)>> {
        const VENDORS: &str = "OCL_ICD_VENDORS";
        const FILES: &str = "OCL_ICD_FILENAMES";
        self.library(&["libsycl.so"])?;
        let inherited = |name| Some((name, std::env::var_os(name)?));
        match self.library(&["libintelocl.so", "intel-ocl-cpu/libintelocl.so"]) {
            Some(own) => Some(vec![(FILES, own.into())]),
            None => Some([VENDORS, FILES].into_iter().filter_map(inherited).collect()),
        }
    }

    fn library(&self, names: &[&str]) -> Option<PathBuf> {
        let within = |folder: PathBuf| names.iter().map(move |name| folder.join(name));
        self.library_folders()
            .flat_map(within)
            .find(|it| it.exists())
    }

    /// Its own tool of the same name as `program`. Flags such as `-B` can make a driver name any
    /// program, and those are never run.
    pub fn tool(&self, program: &str) -> Option<PathBuf> {
        let path = self.tools.join(Path::new(program).file_name()?);
        path.is_file().then_some(path)
    }
}

/// Any one mark is enough, and none is about forwarding: a DPC++ that stops taking its own flags
/// must fail its cases, not be excused from them as community clang.
fn has_mark_of_dpcpp(banner: &str, sample: &PrintedPlan, tools: &Path) -> bool {
    let mut headings = banner
        .lines()
        .filter(|line| !line.starts_with(' ') && !line.contains(": /"));
    headings.any(|line| line.contains("DPC++") || line.contains("intel/llvm"))
        || (sample.calls.iter()).any(|call| call.value("-fsycl-int-header=").is_some())
        || tools.join("sycl-post-link").is_file()
}

pub fn locate(name: &str) -> Result<PathBuf, String> {
    let path = Path::new(name);
    if !name.contains('/') {
        which::which(name).map_err(|_| "it is not on PATH".to_owned())
    } else if path.is_dir() {
        let candidates = ["icpx", "bin/icpx", "clang++", "bin/clang++"].map(|file| path.join(file));
        Err(match candidates.iter().find(|file| file.is_file()) {
            Some(file) => format!("it is a folder; did you mean {}?", file.display()),
            None => "it is a folder".to_owned(),
        })
    } else if path.exists() {
        Ok(path.to_owned())
    } else {
        Err("there is no such file".to_owned())
    }
    .and_then(|path| std::path::absolute(path).map_err(|error| error.to_string()))
}

fn answer(command: Command, timeout: Duration) -> Result<String, String> {
    let output = process::run_merged(command, None, timeout).map_err(|error| error.to_string())?;
    match output.ending {
        Ending::Exited(_) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        ending => Err(format!("it {ending}")),
    }
}

fn version_line(banner: &str) -> Option<String> {
    // `icx-cl` first prints a line of advertising, with the version in another form.
    let mut lines = banner.lines().map(str::trim_end).filter(|line| {
        (line.contains("clang version") || line.contains("DPC++"))
            && !line.contains("for applications running")
            && !line.starts_with(" \"")
    });
    let first = lines.next()?.trim_start();
    // intel/llvm goes on in a second line, with the commit.
    Some(match lines.next().filter(|_| first.ends_with(':')) {
        Some(second) => format!("{} {}", first.trim_end_matches(':'), second.trim_start()),
        None => first.to_owned(),
    })
}

fn number_after(label: &str, number: &str, version: &str) -> Option<String> {
    let pattern = Regex::new(&format!("{label} ({number})")).expect("the patterns are fixed");
    Some(pattern.captures(version)?[1].to_owned())
}
