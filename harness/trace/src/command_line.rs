//! The lexical structure of a clang command line: which arguments are flags, values and files.
//!
//! It knows no flag's meaning, so the driver and the rules can share it and stay independent.

use std::sync::LazyLock;

use foldhash::HashSet;

/// Options whose value is the next argument.
#[rustfmt::skip]
const SEPARATE: &[&str] = &[
    "--config", "--param", "--sysroot", "-B", "-D", "-F", "-I", "-L", "-MF", "-MJ", "-MQ",
    "-MT", "-T", "-U", "-Xanalyzer", "-Xassembler", "-Xclang", "-Xclangas", "-Xcuda-fatbinary",
    "-Xcuda-ptxas", "-Xlinker", "-Xpreprocessor", "-Xs", "-arch", "-ccc-gcc-name",
    "-ccc-install-dir", "-cxx-isystem", "-debug", "-dependency-file", "-diag-disable",
    "-diag-enable", "-diag-error", "-dumpdir", "-e", "-fmodules-user-build-path", "-fp-model",
    "-fsycl-default-sub-group-size", "-idirafter", "-iexternal", "-iframework", "-imacros",
    "-imsvc", "-include", "-include-pch", "-iprefix", "-iquote", "-isysroot", "-isystem",
    "-isystem-after", "-ivfsoverlay", "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot",
    "-l", "-meabi", "-mllvm", "-mllvm-lto", "-module-dependency-dir", "-mthread-model", "-o",
    "-pch-use", "-resource-dir", "-rpath", "-serialize-diagnostics", "-stdlib++-isystem",
    "-target", "-u", "-vfsoverlay", "-working-directory", "-x", "-z",
];

/// Options that may carry a target (`-Xsycl-target-backend=spir64`), with the value after them.
const SEPARATE_WITH_SUFFIX: &[&str] = &[
    "-Xarch_",
    "-Xdevice-post-link",
    "-Xoffload-compiler",
    "-Xoffload-linker",
    "-Xopenmp-target",
    "-Xspirv-to-ir-wrapper",
    "-Xspirv-translator",
    "-Xsycl-target-backend",
    "-Xsycl-target-frontend",
    "-Xsycl-target-linker",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg<'a> {
    /// An option in one argument: `-g`, `-fsycl-targets=spir64`, `-Xsfoo`.
    Flag(&'a str),
    /// An option and the argument after it, which is missing at the end of a line.
    Valued {
        name: &'a str,
        value: Option<&'a str>,
    },
    Input(Input<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input<'a> {
    pub path: &'a str,
    pub kind: InputKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Source,
    Object,
    Archive,
    SharedLibrary,
    /// Any other bare word: usually what is left of a value that lost its quotes.
    Unknown,
}

impl InputKind {
    pub fn of(path: &str) -> Self {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is = |names: &[&str]| {
            names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(extension))
        };
        if is(&["cpp", "cc", "cxx", "c", "c++", "cp", "ii"]) {
            Self::Source
        } else if is(&["o", "obj"]) {
            Self::Object
        } else if is(&["a", "lib"]) {
            Self::Archive
        } else if is(&["so", "dll", "dylib"]) || path.contains(".so.") {
            Self::SharedLibrary
        } else {
            Self::Unknown
        }
    }
}

/// Whether the argument after `option` is its value.
pub fn takes_separate_value(option: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| SEPARATE.iter().copied().collect());
    let has_suffix = || {
        SEPARATE_WITH_SUFFIX
            .iter()
            .any(|name| option.starts_with(name))
    };
    (option.starts_with("-X") && has_suffix()) || NAMES.contains(option)
}

/// Reads a command line in GNU spelling; see [`crate::cl::to_gnu`] for the other.
pub fn scan(step: &[String]) -> impl Iterator<Item = Arg<'_>> {
    let mut rest = step;
    let mut language_is_forced = false;
    std::iter::from_fn(move || {
        let mut take = || rest.split_off_first().map(String::as_str);
        // clang skips an empty argument, unless it is a value.
        let arg = std::iter::from_fn(&mut take).find(|arg| !arg.is_empty())?;
        let scanned = if takes_separate_value(arg) {
            Arg::Valued {
                name: arg,
                value: take(),
            }
        } else if arg.starts_with('-') && arg != "-" {
            Arg::Flag(arg)
        } else {
            let kind = match InputKind::of(arg) {
                InputKind::Unknown if language_is_forced => InputKind::Source,
                kind => kind,
            };
            Arg::Input(Input { path: arg, kind })
        };
        match scanned {
            Arg::Valued { name: "-x", value } => language_is_forced = value != Some("none"),
            Arg::Flag("-xc++" | "-xc") => language_is_forced = true,
            _ => {}
        }
        Some(scanned)
    })
}

/// The files that one step reads and writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files<'a> {
    pub inputs: Vec<Input<'a>>,
    /// The value of the last `-o`.
    pub output: Option<&'a str>,
    /// The step stops before linking: `-c`, `-S`, `-E`, …
    pub compile_only: bool,
}

impl<'a> Files<'a> {
    pub fn of(step: &'a [String]) -> Self {
        let mut files = Self::default();
        for arg in scan(step) {
            match arg {
                Arg::Input(input) => files.inputs.push(input),
                Arg::Valued { name: "-o", value } => files.output = value,
                Arg::Flag(
                    "-c" | "-S" | "-E" | "-M" | "-MM" | "-fsyntax-only" | "-fsycl-device-only",
                ) => {
                    files.compile_only = true;
                }
                Arg::Flag(flag) if !flag.starts_with("-obj") => {
                    files.output = flag.strip_prefix("-o").or(files.output);
                }
                _ => {}
            }
        }
        files
    }

    pub fn sources(&self) -> impl Iterator<Item = &'a str> {
        let sources = self
            .inputs
            .iter()
            .filter(|input| input.kind == InputKind::Source);
        sources.map(|input| input.path)
    }

    /// The object that `-c` makes of `source`.
    pub fn object_of(&self, source: &str) -> String {
        let file = source.rsplit('/').next().unwrap_or(source);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        self.output
            .map_or_else(|| format!("{stem}.o"), str::to_owned)
    }

    pub fn outputs(&self) -> Vec<String> {
        if self.compile_only {
            self.sources()
                .map(|source| self.object_of(source))
                .collect()
        } else {
            vec![self.output.unwrap_or("a.out").to_owned()]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::split_gnu;

    #[test]
    fn values_are_not_inputs() {
        let step =
            split_gnu("-Xs a.o -Xsycl-target-backend=spir64 b.cpp -MF c.o -c src/d.cpp -Xsfoo pvc");
        let files = Files::of(&step);
        let paths: Vec<_> = files.inputs.iter().map(|input| input.path).collect();
        assert_eq!(paths, ["src/d.cpp", "pvc"]);
        assert_eq!(files.outputs(), ["d.o"]);
    }
}
