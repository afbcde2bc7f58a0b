//! One run of one tool.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::file_name;
use crate::words::{self, Word};

/// An argument of a job. Most are constants.
pub type Arg = Word<'static>;

/// Stands for the whole path of any temporary file.
pub const TEMP_FILE: &str = "<tmp>";
/// Stands for the folder that a compiler is installed in.
pub const INSTALL_DIR: &str = "<install>";

/// Has sycl-post-link add an image in which specialization constants have their defaults.
pub const DEFAULT_CONSTANTS_IMAGE: &str = "-generate-device-image-default-spec-consts";

pub const SYCL_LINKER: &str = "clang-sycl-linker";

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
// A tag of its own is quicker to compare than one that hides in the name.
#[repr(u8)]
pub enum Tool {
    Cc1,
    Packager,
    Bundler,
    LinkerWrapper,
    LlvmLink,
    SyclPostLink,
    LlvmSpirv,
    Ocloc,
    OpenclAot,
    OffloadWrapper,
    /// No program: the options that the new model's wrapper embeds in a JIT image, written as
    /// `clang-offload-wrapper` would be given them (`-compile-opts=`, `-link-opts=`, `-target=`).
    JitImage,
    Linker,
    Other(Box<str>),
}

/// Each tool's name in a trace, then the programs that it stands for.
const TOOLS: [(Tool, &str, &[&str]); 12] = [
    (Tool::Cc1, "cc1", &[]),
    (
        Tool::Packager,
        "packager",
        &["clang-offload-packager", "llvm-offload-binary"],
    ),
    (Tool::Bundler, "bundler", &["clang-offload-bundler"]),
    (
        Tool::LinkerWrapper,
        "linker-wrapper",
        &["clang-linker-wrapper"],
    ),
    (Tool::LlvmLink, "llvm-link", &[]),
    (Tool::SyclPostLink, "sycl-post-link", &[]),
    (Tool::LlvmSpirv, "llvm-spirv", &[]),
    (Tool::Ocloc, "ocloc", &[]),
    (Tool::OpenclAot, "opencl-aot", &[]),
    (
        Tool::OffloadWrapper,
        "offload-wrapper",
        &["clang-offload-wrapper"],
    ),
    (Tool::JitImage, "jit-image", &[]),
    (
        Tool::Linker,
        "ld",
        &["ld.lld", "ld.bfd", "ld.gold", "link", "lld-link"],
    ),
];

impl Tool {
    /// The tool behind a trace name or a program's path.
    pub fn of_program(program: &str) -> Self {
        let file = file_name(program);
        let file = file.strip_suffix(".exe").unwrap_or(file);
        TOOLS
            .iter()
            .find(|(_, name, programs)| *name == file || programs.contains(&file))
            .map_or_else(|| Self::Other(file.into()), |(tool, ..)| tool.clone())
    }

    /// The name of each tool that has a variant.
    pub fn names<'a>() -> impl Iterator<Item = &'a str> {
        TOOLS.iter().map(|(_, name, _)| *name)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Other(name) => name,
            known => TOOLS
                .iter()
                .find(|(tool, ..)| tool == known)
                .map_or("", |(_, name, _)| name),
        }
    }

    /// Whether a target's options end here: in an AOT compiler, or embedded in an image.
    pub fn is_backend(&self) -> bool {
        matches!(
            self,
            Self::Ocloc | Self::OpenclAot | Self::OffloadWrapper | Self::JitImage
        )
    }
}

impl From<String> for Tool {
    fn from(name: String) -> Self {
        Self::of_program(&name)
    }
}

impl From<Tool> for String {
    fn from(tool: Tool) -> Self {
        tool.name().to_owned()
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub tool: Tool,
    /// The exact arguments, without the program, and with [`TEMP_FILE`] and [`INSTALL_DIR`] in
    /// place of the machine's paths.
    pub args: Vec<Arg>,
    /// The index of the scenario's step that led to this job.
    #[serde(default)]
    pub step: usize,
}

impl Job {
    pub fn new<S: Into<Arg>>(tool: Tool, args: impl IntoIterator<Item = S>) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self {
            tool,
            args,
            step: 0,
        }
    }

    /// A job that is yet to get more arguments than these.
    #[inline]
    pub fn starting<const N: usize>(tool: Tool, args: [&'static str; N]) -> Self {
        const USUAL_LENGTH: usize = 20;
        let mut job = Self {
            tool,
            args: Vec::with_capacity(USUAL_LENGTH),
            step: 0,
        };
        job.extend(args);
        job
    }

    #[inline]
    pub fn push(&mut self, arg: impl Into<Arg>) {
        self.args.push(arg.into());
    }

    #[inline]
    pub fn extend(&mut self, args: impl IntoIterator<Item = impl Into<Arg>>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    /// Adds words that it cannot keep as they are.
    pub fn extend_with_copies(&mut self, words: impl IntoIterator<Item = impl Into<String>>) {
        self.extend(words.into_iter().map(Into::<String>::into));
    }

    /// A copy of its arguments.
    pub fn words(&self) -> Vec<String> {
        self.args.iter().map(ToString::to_string).collect()
    }

    #[inline]
    pub fn has(&self, wanted: &str) -> bool {
        self.args.iter().any(|arg| arg == wanted)
    }

    /// Whether it is an ocloc call that builds. `ocloc concat` only joins what others built.
    pub fn is_ocloc_compile(&self) -> bool {
        self.tool == Tool::Ocloc && self.args.first().is_none_or(|first| first != "concat")
    }

    /// Whether it is community clang's `clang-sycl-linker`, which runs the backends there.
    pub fn is_sycl_linker(&self) -> bool {
        matches!(&self.tool, Tool::Other(name) if &**name == SYCL_LINKER)
    }

    /// What follows `prefix` in each argument that starts with it.
    #[inline]
    pub fn values<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.args
            .iter()
            .filter_map(move |arg| arg.strip_prefix(prefix))
    }

    /// The argument after the first `flag`.
    #[inline]
    pub fn value_after(&self, flag: &str) -> Option<&str> {
        let position = self.args.iter().position(|arg| arg == flag)?;
        self.args.get(position + 1).map(Arg::as_ref)
    }
}

/// The tool's name, then each argument in double quotes as `clang -###` prints it.
impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = self.tool.name().to_owned();
        for arg in &self.args {
            line.push(' ');
            words::push_printed(&mut line, arg);
        }
        f.write_str(&line)
    }
}
