//! The flags of a build that have a part in offloading.

use fwdcheck_core::flags::{
    CL_MODE, Carrier, Flag as Parsed, Logged, Meaning, Setting, Syntax, WINDOWS_TARGET,
};
use fwdcheck_core::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relevance {
    Judged,
    /// It could matter, and is not modelled.
    NotJudged,
    /// Meant for a backend, but it could make a tool read, write or load a file.
    Withheld,
    Unrelated,
}

/// What becomes of a flag. Only what its row and its value both allow ever reaches a real compiler.
pub fn relevance(flag: &Parsed) -> Relevance {
    let inner = || Parsed::alone(flag.value()).map_or(Relevance::Unrelated, |it| relevance(&it));
    let is_plain = !flag.joined.contains(['/', '\\']);
    let is_safe = match (flag.meaning(), flag.row.logged) {
        (Meaning::Unmodelled | Meaning::Unknown | Meaning::Configuration, _) => {
            return Relevance::NotJudged;
        }
        (_, Logged::Dropped) => return Relevance::Unrelated,
        (_, Logged::Withheld) => false,
        // These files are not the build's, so such a flag must not name any.
        (
            Meaning::Output
            | Meaning::Library
            | Meaning::LibraryFolder
            | Meaning::Language
            | Meaning::Stop(_),
            _,
        ) => {
            return Relevance::Unrelated;
        }
        (Meaning::Forward(Carrier::Frontend), _) if flag.value().starts_with("-D") => is_plain,
        (
            Meaning::ForDevices
            | Meaning::ForHost
            | Meaning::ForOneArch
            | Meaning::Forward(Carrier::Frontend),
            _,
        ) => match inner() {
            Relevance::Judged => is_plain,
            Relevance::Unrelated if flag.is_unfollowed_for_devices() => {
                return Relevance::NotJudged;
            }
            other => return other,
        },
        (Meaning::Forward(carrier), _) => match flag.separate {
            Some(value) => is_plain && is_inert(carrier, value),
            None => is_inert(carrier, &["-", flag.joined].concat()),
        },
        // The host compiler is named in a job, and never run.
        (Meaning::HostCompiler, _) => true,
        _ => is_plain,
    };
    if is_safe {
        Relevance::Judged
    } else {
        Relevance::Withheld
    }
}

fn is_inert(carrier: Carrier, value: &str) -> bool {
    const FILE_OPTIONS: &[&str] = &[
        "o", "output", "out_dir", "out-dir", "file", "load", "config", "fuse-ld", "mllvm",
        "Xclang", "Xlinker",
    ];
    // Quotes hide nothing, as the released wrappers split again at each space and comma.
    let bare = value.replace(['"', '\'', '\\'], "");
    bare.split([' ', '\t', '\r', '\n', ',']).all(|word| {
        let name = word.split('=').next().unwrap_or(word);
        let stem = name.trim_start_matches('-');
        let is_option = word.starts_with('-');
        let names_file = word.starts_with('@')
            || word.starts_with("file=")
            || (is_option
                && (FILE_OPTIONS.contains(&stem)
                    || stem.contains("plugin")
                    || stem.ends_with("-path")
                    || stem == "Wl"
                    || word.starts_with("-B")));
        // Unlike the backends, the translator and sycl-post-link are really run.
        let misdirects_tool = match carrier {
            Carrier::Translator => {
                let is_its_own =
                    stem.starts_with("spirv-") || stem.starts_with("SPV_") || stem == "all";
                word.contains('/') || (is_option && !is_its_own)
            }
            Carrier::PostLink => word.contains(['/', '.']),
            _ => false,
        };
        !names_file && !misdirects_tool
    })
}

/// How a compiler's options are spelt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Spelling {
    #[default]
    Gnu,
    /// `icpx.exe`: GNU spellings, but the defaults of a Windows host.
    GnuOnWindows,
    Cl,
}

impl Spelling {
    pub fn syntax(self) -> Syntax {
        match self {
            Self::Gnu | Self::GnuOnWindows => Syntax::Gnu,
            Self::Cl => Syntax::Cl,
        }
    }

    pub fn object_extension(self) -> &'static str {
        if self == Self::Cl { "obj" } else { "o" }
    }

    /// The argument that makes a scenario's step mean what the build's command meant.
    pub fn marker(self) -> Option<&'static str> {
        match self {
            Self::Gnu => None,
            Self::GnuOnWindows => Some(WINDOWS_TARGET),
            Self::Cl => Some(CL_MODE),
        }
    }
}

/// One option, with its value if that is a separate argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Flag {
    /// In GNU spelling.
    pub name: String,
    pub value: Option<String>,
    /// The build's own spelling of the name, where that is another.
    pub written: Option<String>,
}

impl Flag {
    pub fn switch(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            value: None,
            written: None,
        }
    }

    pub fn valued(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            value: Some(value.into()),
            ..Self::switch(name)
        }
    }

    /// `-Xsycl-target-backend=TARGET VALUE`.
    pub fn for_backend(target: &str, value: impl Into<String>) -> Self {
        Self::valued(format!("-Xsycl-target-backend={target}"), value)
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let name = self.written.as_deref().unwrap_or(&self.name);
        std::iter::once(name).chain(self.value.as_deref())
    }

    pub fn rename(&mut self, name: String) {
        (self.name, self.written) = (name, None);
    }

    /// As a person would type it.
    pub fn text(&self) -> String {
        words::join_shell(&self.arguments().collect::<Vec<_>>())
    }

    pub fn parsed(&self) -> Parsed<'_> {
        (Syntax::Gnu.flag(&self.name, self.value.as_deref())).expect("a name starts with a dash")
    }

    pub fn meaning(&self) -> Meaning {
        self.parsed().meaning()
    }

    pub fn sets(&self, setting: Setting) -> bool {
        matches!(self.meaning(), Meaning::Set(it, _) if it == setting)
    }

    /// The targets of `-fsycl-targets=`.
    pub fn targets(&self) -> Option<impl Iterator<Item = &str>> {
        let parsed = self.parsed();
        (parsed.meaning() == Meaning::Targets).then(|| parsed.items())
    }

    /// Whether its value is for ocloc, opencl-aot or a JIT image.
    pub fn is_for_backend(&self) -> bool {
        matches!(self.meaning(), Meaning::Forward(carrier) if carrier <= Carrier::Linker)
    }

    /// The target after `=` in `-Xsycl-target-backend=T` and its like.
    pub fn addressee(&self) -> Option<&str> {
        self.parsed().addressee()
    }

    /// The arguments that it hands to a later tool.
    pub fn tokens(&self) -> Vec<String> {
        let tokens = self.parsed().tokens();
        tokens.into_iter().map(String::from).collect()
    }
}

/// The offloading flags of one command, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FlagSet {
    pub spelling: Spelling,
    pub flags: Vec<Flag>,
    /// They stand for a library on disk, so no fix can change them.
    pub is_prebuilt: bool,
}

impl FlagSet {
    fn setting(&self, setting: Setting) -> Option<bool> {
        let last = self.flags.iter().rfind(|flag| flag.sets(setting))?;
        Some(last.meaning() == Meaning::Set(setting, true))
    }

    pub fn offloads(&self) -> bool {
        self.setting(Setting::Sycl) == Some(true) || self.setting(Setting::Syclbin) == Some(true)
    }

    pub fn remove(&mut self, unwanted: impl Fn(&Flag) -> bool) {
        self.flags.retain(|flag| !unwanted(flag));
    }

    /// Whether `-c` finishes the device code, so that any linker can take the object.
    pub fn finishes_device_code(&self) -> bool {
        self.setting(Setting::RelocatableDeviceCode) == Some(false)
    }

    /// The targets of the last `-fsycl-targets=`.
    pub fn targets(&self) -> Vec<&str> {
        let last = self.flags.iter().rev().find_map(Flag::targets);
        last.into_iter().flatten().collect()
    }

    /// The flags that say what to compile for, and no others.
    pub fn targets_only(&self) -> Self {
        let selects_targets = |flag: &&Flag| flag.meaning().selects_targets();
        Self {
            spelling: self.spelling,
            is_prebuilt: false,
            flags: self.flags.iter().filter(selects_targets).cloned().collect(),
        }
    }

    pub fn is_device_link(&self) -> bool {
        self.setting(Setting::DeviceLink).is_some()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Relevance::*;
    use super::*;

    #[rstest]
    #[case("-fsycl-targets=spir64_gen", None, Judged)]
    #[case("-gdwarf-4", None, Judged)]
    #[case("-Xs", Some("-device pvc,dg1 -options -DA"), Judged)]
    #[case(
        "-Xspirv-translator",
        Some("-spirv-ext=-all,+SPV_INTEL_split_barrier"),
        Judged
    )]
    #[case("-Xarch_device", Some("-fsanitize=address"), Judged)]
    #[case("-Xarch_device", Some("-fplugin=x.so"), Unrelated)]
    #[case("-fplugin=x.so", None, Unrelated)]
    #[case("-fuse-ld=/tmp/x", None, Unrelated)]
    #[case("-B", Some("/tmp"), Unrelated)]
    #[case("-Xclang", Some("-load"), Unrelated)]
    #[case("-gcc-toolchain", None, Unrelated)]
    #[case("-fsycl-dump-device-code=/tmp", None, Unrelated)]
    #[case("-fsycl-host-compiler=/usr/bin/g++", None, Judged)]
    #[case("-fsycl-host-compiler-options=-fplugin=x.so", None, Unrelated)]
    #[case("-fopenmp-targets=spir64", None, NotJudged)]
    #[case("-Xsycl-target-frontend", Some("-fplugin=x.so"), Unrelated)]
    #[case("-Xarch_device", Some("-o/tmp/x"), NotJudged)]
    #[case("-Xdevice-post-link", Some("--out-dir=x"), Withheld)]
    #[case("-Xoffload-linker", Some("-DA"), Withheld)]
    #[case("-Xs", Some("-output /tmp/x"), Withheld)]
    #[case("-Xs", Some("-out'put' x"), Withheld)]
    #[case("-Xsycl-target-linker", Some("--load-pass-plugin=x.so"), Withheld)]
    #[case("-Xspirv-translator", Some("-o x"), Withheld)]
    fn only_inert_flags_are_judged(
        #[case] name: &str,
        #[case] value: Option<&str>,
        #[case] expected: Relevance,
    ) {
        assert_eq!(relevance(&Syntax::Gnu.flag(name, value).unwrap()), expected);
    }
}
