//! The flags that have a part in offloading.
//!
//! This is a list of what is allowed, not of what is forbidden: only these flags ever reach a real
//! compiler, and none of them can make it load code, run a program or write elsewhere.

use fwdcheck_trace::{cl, words};

/// Options whose value goes to a backend or to the SPIR-V translator.
const FORWARDERS: &[&str] = &[
    "-Xsycl-target-backend",
    "-Xsycl-target-linker",
    "-Xspirv-translator",
];

const SWITCHES: &[&str] = &[
    "--no-offload-new-driver",
    "--offload-compress",
    "--offload-new-driver",
    "-fgpu-rdc",
    "-flink-huge-device-code",
    "-fno-gpu-rdc",
    "-fno-offload-fp32-prec-div",
    "-fno-offload-fp32-prec-sqrt",
    "-fno-sycl",
    "-fno-sycl-libspirv",
    "-fno-sycl-rdc",
    "-fno-target-export-symbols",
    "-foffload-fp32-prec-div",
    "-foffload-fp32-prec-sqrt",
    "-fintelfpga",
    "-fsycl",
    "-fsycl-add-default-spec-consts-image",
    "-fsycl-device-code-split",
    "-fsycl-fp32-prec-sqrt",
    "-fsycl-fp64-conv-emu",
    "-fsycl-link",
    "-fsycl-rdc",
    "-ftarget-compile-fast",
    "-ftarget-export-symbols",
    "-nogpulib",
];

/// Options with a value after `=` that is a list of names.
const SETTINGS: &[&str] = &[
    "--no-offload-arch",
    "--offload-arch",
    "-ffp-model",
    "-fno-sanitize",
    "-fp-model",
    "-fsanitize",
    "-fsycl-device-code-split",
    "-fsycl-force-target",
    "-fsycl-link",
    "-fsycl-targets",
    "-ftarget-register-alloc-mode",
];

/// Offloading flags that could matter, but that are not safe to run or are not modelled.
const NOT_JUDGED: &[&str] = &[
    "-Xdevice-post-link",
    "-Xoffload-",
    "-Xopenmp-target",
    "-Xsycl-target-frontend",
    "-fopenmp-targets",
    "-fsycl-host-compiler=",
    "-fsyclbin",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relevance {
    Judged,
    /// Left out, and the report says so.
    NotJudged,
    /// Meant for a backend, but it could make a tool read, write or load a file.
    Withheld,
    Unrelated,
}

/// What becomes of an option in GNU spelling, with its separate value if it takes one.
pub fn relevance(name: &str, value: Option<&str>) -> Relevance {
    let judged_if = |holds| {
        if holds {
            Relevance::Judged
        } else {
            Relevance::Unrelated
        }
    };
    let forwarded = |value| {
        if is_inert(name, value) {
            Relevance::Judged
        } else {
            Relevance::Withheld
        }
    };
    let (stem, setting) = name
        .split_once('=')
        .map_or((name, None), |(stem, rest)| (stem, Some(rest)));
    match (name.as_bytes().get(1), value) {
        (Some(b'O'), None) => judged_if(matches!(
            &name[2..],
            "" | "0" | "1" | "2" | "3" | "s" | "z" | "g" | "fast"
        )),
        (Some(b'g'), None) => judged_if(is_debug_level(name)),
        (Some(b'X' | b'f'), _) if NOT_JUDGED.iter().any(|start| name.starts_with(start)) => {
            Relevance::NotJudged
        }
        (Some(b'X'), Some(value)) if matches!(name, "-Xarch_device" | "-Xarch_host") => {
            relevance(value, None)
        }
        (Some(b'X'), Some(value))
            if name == "-Xs"
                || (FORWARDERS.contains(&stem) && setting.is_none_or(is_name_list)) =>
        {
            forwarded(value)
        }
        (Some(b'X'), None) if name.starts_with("-Xs") => forwarded(&format!("-{}", &name[3..])),
        (Some(b'f' | b'-' | b'n'), None) => judged_if(match setting {
            Some(setting) => SETTINGS.contains(&stem) && is_name_list(setting),
            None => SWITCHES.contains(&name),
        }),
        _ => Relevance::Unrelated,
    }
}

pub fn is_debug_level(name: &str) -> bool {
    let level = name.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(
        level,
        "-g" | "-ggdb"
            | "-gdwarf"
            | "-gdwarf-"
            | "-gline-tables-only"
            | "-gline-directives-only"
            | "-gmlt"
    )
}

fn is_name_list(text: &str) -> bool {
    !text.contains(['/', '\\'])
}

fn is_inert(name: &str, value: &str) -> bool {
    const FILE_OPTIONS: &[&str] = &[
        "o", "output", "out_dir", "file", "load", "config", "fuse-ld", "mllvm", "Xclang", "Xlinker",
    ];
    // Quotes hide nothing, as the released wrappers split again at each space and comma.
    let bare = value.replace(['"', '\'', '\\'], "");
    bare.split([' ', '\t', '\r', '\n', ',']).all(|word| {
        let stem = word
            .split('=')
            .next()
            .unwrap_or(word)
            .trim_start_matches('-');
        let is_option = word.starts_with('-');
        let names_file = word.starts_with('@')
            || word.starts_with("file=")
            || (is_option
                && (FILE_OPTIONS.contains(&stem)
                    || stem.contains("plugin")
                    || stem.ends_with("-path")
                    || stem == "Wl"
                    || word.starts_with("-B")));
        // Unlike the backends, the translator is really run.
        let misdirects_translator = name.starts_with("-Xspirv")
            && (word.contains('/')
                || (is_option
                    && !stem.starts_with("spirv-")
                    && !stem.starts_with("SPV_")
                    && stem != "all"));
        !names_file && !misdirects_translator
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
    /// The argument that makes a scenario's step mean what the build's command meant.
    pub fn marker(self) -> Option<&'static str> {
        match self {
            Self::Gnu => None,
            Self::GnuOnWindows => Some(cl::WINDOWS_TARGET),
            Self::Cl => Some(cl::DRIVER_MODE),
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

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let name = self.written.as_deref().unwrap_or(&self.name);
        std::iter::once(name).chain(self.value.as_deref())
    }

    /// As a person would type it.
    pub fn text(&self) -> String {
        words::join_shell(&self.arguments().collect::<Vec<_>>())
    }

    /// The targets of `-fsycl-targets=`.
    pub fn targets(&self) -> Option<impl Iterator<Item = &str>> {
        Some(self.name.strip_prefix("-fsycl-targets=")?.split(','))
    }

    /// Whether its value is for ocloc, opencl-aot or a JIT image.
    pub fn is_for_backend(&self) -> bool {
        self.name.starts_with("-Xs") && !self.name.starts_with("-Xspirv-translator")
    }

    /// The target after `=` in `-Xsycl-target-backend=T` and its like.
    pub fn addressee(&self) -> Option<&str> {
        let (stem, target) = self.name.split_once('=')?;
        FORWARDERS.contains(&stem).then_some(target)
    }

    /// The arguments that it hands to a backend or the translator.
    pub fn tokens(&self) -> Vec<String> {
        match (&self.value, self.name.strip_prefix("-Xs")) {
            (Some(value), Some(_)) => words::split_gnu(value),
            (None, Some(joined)) => vec![format!("-{joined}")],
            (_, None) => Vec::new(),
        }
    }
}

/// The offloading flags of one command, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FlagSet {
    pub spelling: Spelling,
    pub flags: Vec<Flag>,
}

impl FlagSet {
    fn last_of(&self, on: &[&str], off: &[&str]) -> bool {
        let names = self.flags.iter().rev().map(|flag| flag.name.as_str());
        let mut deciding = names.filter(|name| on.contains(name) || off.contains(name));
        deciding.next().is_some_and(|name| on.contains(&name))
    }

    pub fn offloads(&self) -> bool {
        self.last_of(&["-fsycl"], &["-fno-sycl"])
    }

    /// Whether `-c` finishes the device code, so that any linker can take the object.
    pub fn finishes_device_code(&self) -> bool {
        self.last_of(
            &["-fno-sycl-rdc", "-fno-gpu-rdc"],
            &["-fsycl-rdc", "-fgpu-rdc"],
        )
    }

    /// The targets of the last `-fsycl-targets=`.
    pub fn targets(&self) -> Vec<&str> {
        let last = self.flags.iter().rev().find_map(Flag::targets);
        last.into_iter().flatten().collect()
    }

    /// The flags that say what to compile for, and no others.
    pub fn targets_only(&self) -> Self {
        let selects_targets = |flag: &&Flag| {
            matches!(&*flag.name, "-fsycl" | "-nogpulib" | "-fno-sycl-libspirv")
                || flag.targets().is_some()
                || ["offload-arch=", "offload-new-driver"]
                    .iter()
                    .any(|part| flag.name.contains(part))
        };
        Self {
            spelling: self.spelling,
            flags: self.flags.iter().filter(selects_targets).cloned().collect(),
        }
    }

    pub fn is_device_link(&self) -> bool {
        self.flags
            .iter()
            .any(|flag| flag.name.starts_with("-fsycl-link"))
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
    #[case("-fsycl-host-compiler=g++", None, NotJudged)]
    #[case("-Xs", Some("-output /tmp/x"), Withheld)]
    #[case("-Xs", Some("-out'put' x"), Withheld)]
    #[case("-Xsycl-target-linker", Some("--load-pass-plugin=x.so"), Withheld)]
    #[case("-Xspirv-translator", Some("-o x"), Withheld)]
    fn only_inert_flags_are_judged(
        #[case] name: &str,
        #[case] value: Option<&str>,
        #[case] expected: Relevance,
    ) {
        assert_eq!(relevance(name, value), expected);
    }
}
