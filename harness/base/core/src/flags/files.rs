//! The files that a step reads and writes.

use std::borrow::Cow;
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
        let dot = path.bytes().rposition(|byte| byte == b'.');
        let extension = dot.map_or("", |dot| &path[dot + 1..]);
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files<'a> {
    pub inputs: Vec<Input<'a>>,
    /// The value of the last `-o`.
    pub output: Option<&'a str>,
    /// The step stops before linking: `-c`, `-S`, `-E`, …
    pub compile_only: bool,
}

impl<'a> Files<'a> {
    pub fn sources(&self) -> impl Iterator<Item = &'a str> {
        let sources = self.inputs.iter().filter(|it| it.kind == InputKind::Source);
        sources.map(|it| it.path)
    }

    /// The object that `-c` makes of `source`.
    pub fn object_of(&self, source: &str) -> Cow<'a, str> {
        if let Some(output) = self.output {
            return output.into();
        }
        let file = source.rsplit('/').next().unwrap_or(source);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        format!("{stem}.o").into()
    }

    /// For a link of nothing but files that no step has made, its first object.
    pub fn assumed_object(&self, is_made: impl Fn(&str) -> bool) -> Option<&'a str> {
        let is_unknown = |it: &Input| it.kind != InputKind::Source && !is_made(it.path);
        (!self.compile_only && self.inputs.iter().all(is_unknown)).then_some(())?;
        let object = self.inputs.iter().find(|it| it.kind == InputKind::Object);
        Some(object?.path)
    }

    pub fn outputs(&self) -> Vec<Cow<'a, str>> {
        if self.compile_only {
            self.sources().map(|it| self.object_of(it)).collect()
        } else {
            vec![self.output.unwrap_or("a.out").into()]
        }
    }
}

pub const WHOLE_ARCHIVE: &str = "--whole-archive";
pub const NO_WHOLE_ARCHIVE: &str = "--no-whole-archive";

/// Whether the linker wrapper takes archives whole after `argument`. It does not heed `--pop-state`.
pub fn takes_whole_archives(before: bool, argument: &str) -> bool {
    match argument.strip_prefix("--").or(argument.strip_prefix('-')) {
        Some("whole-archive") => true,
        Some("no-whole-archive") => false,
        _ => before,
    }
}

/// `libx.a` for the `x` of `-lx`, and for the `:libx.a` of `-l:libx.a`.
pub fn library_file(name: &str) -> Cow<'_, str> {
    name.strip_prefix(':')
        .map_or_else(|| format!("lib{name}.a").into(), Cow::Borrowed)
}
