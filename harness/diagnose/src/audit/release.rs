//! The release of oneAPI that a build names.

use std::path::Path;
use std::sync::LazyLock;

use fwdcheck_rules::Place;
use fwdcheck_system::input;
use fwdcheck_toolchain::Release;
use regex::Regex;

use crate::audit::error::AuditError;

/// A year and an update: 2025.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32, u32);

impl Version {
    /// Of a compiler in oneAPI's own layout.
    pub fn of_compiler(path: &str) -> Option<Self> {
        static PATH: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)(?:compiler|oneapi)[a-z_-]*[/\\-](20[0-9]{2})\.([0-9]+)")
                .expect("the pattern is fixed")
        });
        path.contains("20").then(|| Self::found_by(&PATH, path))?
    }

    fn of_banner(line: &str) -> Option<Self> {
        static BANNER: LazyLock<Regex> = LazyLock::new(|| {
            let starts = r#"IntelLLVM |DPC\+\+/C\+\+ Compiler (?:for .* Version )?|CMAKE_CXX_COMPILER_VERSION ""#;
            Regex::new(&format!(r"(?:{starts})(20[0-9]{{2}})\.([0-9]+)"))
                .expect("the pattern is fixed")
        });
        (line.contains("Intel") && line.contains("20")).then(|| Self::found_by(&BANNER, line))?
    }

    fn found_by(pattern: &Regex, text: &str) -> Option<Self> {
        let parts = pattern.captures(text)?;
        Some(Self(parts[1].parse().ok()?, parts[2].parse().ok()?))
    }

    /// Its own model, or else the nearest.
    pub fn model(self) -> Release {
        match self {
            _ if self <= Self(2025, 1) => Release::OneApi2025_1,
            Self(2025, 2) => Release::OneApi2025_2,
            _ => Release::NEWEST,
        }
    }

    /// What to tell the user, if it has no model of its own.
    pub fn caveat(self) -> Option<String> {
        let (Self(year, update), model) = (self, self.model().name());
        (model != format!("oneapi-{year}.{update}")).then(|| {
            format!("the input names oneAPI {year}.{update}, which is not simulated; {model} is the nearest, and `--toolchain` takes the real compiler")
        })
    }
}

/// Each version with the first place that names it.
#[derive(Debug, Default)]
pub struct Releases {
    of_compilers: Vec<(Version, Place)>,
    of_banners: Vec<(Version, Place)>,
}

fn note(all: &mut Vec<(Version, Place)>, version: Option<Version>, place: &Place) {
    let new = version.filter(|new| all.iter().all(|(it, _)| it.model() != new.model()));
    all.extend(new.map(|it| (it, place.clone())));
}

impl Releases {
    pub fn note_compiler(&mut self, path: &str, place: &Place) {
        note(&mut self.of_compilers, Version::of_compiler(path), place);
    }

    pub fn note_banner(&mut self, line: &str, place: &Place) {
        note(&mut self.of_banners, Version::of_banner(line), place);
    }

    /// CMake records the compiler that it found, in a folder named after its own version.
    pub fn note_cmake_folder(&mut self, top: &Path) {
        let entries = std::fs::read_dir(top.join("CMakeFiles"));
        for entry in entries.into_iter().flatten().flatten() {
            let path = entry.path().join("CMakeCXXCompiler.cmake");
            if let Ok(text) = input::read_text(&path) {
                let file = path.display().to_string().into();
                self.note_banner(&text, &Place { file, line: 1 });
            }
        }
    }

    /// The path of a SYCL command's compiler outranks a banner.
    pub fn named(&self) -> Result<Option<Version>, AuditError> {
        match (&self.of_compilers[..], &self.of_banners[..]) {
            ([], []) => Ok(None),
            ([(only, _)], _) | ([], [(only, _)]) => Ok(Some(*only)),
            ([(_, first), (_, second), ..], _) | ([], [(_, first), (_, second), ..]) => {
                let message = format!(
                    "this names another release of oneAPI than {first}: choose one with `--toolchain`"
                );
                Err(AuditError::malformed(second, message))
            }
        }
    }
}
