//! The typed description of a scenario, and how it is written as command lines.

use fwdcheck_core::flags::Syntax;
use fwdcheck_core::{OffloadModel, Scenario, Step};

use super::option::{BackendOption, Marks, Shape};
use super::target::Target;

/// What lets a compiler build for NVIDIA and AMD where neither's toolkit is installed.
const WITHOUT_VENDOR_LIBRARIES: [&str; 2] = ["-nogpulib", "-fno-sycl-libspirv"];

/// One program's targets and flags, and the steps that build it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    pub(crate) model: OffloadModel,
    pub(crate) layout: Layout,
    pub(crate) selection: Selection,
    pub(crate) targets: Vec<Target>,
    pub(crate) flags: Vec<(Stage, Flag)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    OneStep,
    CompileThenLink,
    SourceAndObject,
    CompileOnly,
    TwoSources,
    TwoObjects,
    SourceAndArchive,
    ArchiveAlone,
    /// The link is `-fsycl-link`, which ends in an object.
    DeviceLink,
}

/// How the targets are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    Targets,
    /// No flag, which gives the JIT target.
    Default,
    ArchList,
    ArchEach,
    /// An earlier `-fsycl-targets=`, which should count for nothing.
    TargetsAfterOthers,
    TargetsAtCompileOnly,
    /// The objects have code for the first target only.
    MoreTargetsAtLink,
    /// One architecture more, which `--no-offload-arch=` takes back.
    ArchListLessOne,
}

impl Selection {
    pub fn is_offload_arch(self) -> bool {
        matches!(
            self,
            Self::ArchList | Self::ArchEach | Self::ArchListLessOne
        )
    }
}

/// The steps that a flag is given at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Both,
    Link,
    Compile,
    /// Of two objects, only the first.
    FirstCompile,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flag {
    /// Flags that address no target: `-g`, `-fsanitize=address`, …
    Driver(&'static [&'static str]),
    Backend {
        form: Form,
        target: Target,
        options: Vec<BackendOption>,
        spacing: Spacing,
    },
    /// A flag such as `-Xspirv-translator`, its target and its value.
    ForTool(&'static str, Option<Target>, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `-Xsycl-target-backend=T 'value'`
    Backend,
    BareBackend,
    /// `-Xs 'value'`
    Xs,
    /// `-Xsycl-target-linker=T 'value'`
    Linker,
    BareLinker,
    /// `-Xs -device -Xs pvc`
    XsPerWord,
    /// `-XsDM1`, and `-Xs` for the words that cannot be joined.
    XsJoined,
}

impl Form {
    pub fn addresses_all(self) -> bool {
        matches!(self, Self::Xs | Self::XsPerWord | Self::XsJoined)
    }

    pub fn is_for_linker(self) -> bool {
        matches!(self, Self::Linker | Self::BareLinker)
    }

    /// The same flag with its target named, if it is a bare one.
    pub fn addressed(self) -> Self {
        match self {
            Self::BareBackend => Self::Backend,
            Self::BareLinker => Self::Linker,
            form => form,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    Single,
    Double,
    Tab,
    /// A space at both ends, as build systems leave.
    Padded,
}

#[derive(Clone, Copy, PartialEq)]
enum StepKind {
    FirstCompile,
    SecondCompile,
    Link,
    CompileAndLink,
}

impl Build {
    pub fn scenario(&self, id: impl Into<String>) -> Scenario {
        use StepKind::{CompileAndLink, FirstCompile, Link, SecondCompile};
        let step = |kind, files: &[&str]| self.step(kind, files);
        let compile_a = || step(FirstCompile, &["-c", "a.cpp", "-o", "a.o"]);
        let compile_b = |kind| step(kind, &["-c", "b.cpp", "-o", "b.o"]);
        let archive_b = || Step::from_iter(["ar", "rcs", "libb.a", "b.o"]);
        let steps = match self.layout {
            Layout::OneStep => vec![step(CompileAndLink, &["a.cpp"])],
            Layout::TwoSources => vec![step(CompileAndLink, &["a.cpp", "b.cpp"])],
            Layout::CompileOnly => vec![compile_a()],
            Layout::CompileThenLink => vec![compile_a(), step(Link, &["a.o"])],
            Layout::DeviceLink => {
                vec![
                    compile_a(),
                    step(Link, &["-fsycl-link", "a.o", "-o", "b.o"]),
                ]
            }
            Layout::SourceAndObject => vec![compile_b(FirstCompile), step(Link, &["a.cpp", "b.o"])],
            Layout::TwoObjects => vec![
                compile_a(),
                compile_b(SecondCompile),
                step(Link, &["a.o", "b.o"]),
            ],
            Layout::SourceAndArchive => vec![
                compile_b(FirstCompile),
                archive_b(),
                step(Link, &["a.cpp", "libb.a"]),
            ],
            Layout::ArchiveAlone => vec![
                compile_b(FirstCompile),
                archive_b(),
                step(Link, &["libb.a"]),
            ],
        };
        Scenario::new(id, steps)
    }

    fn step(&self, kind: StepKind, files: &[&str]) -> Step {
        let mut step = Vec::with_capacity(8 + 2 * self.flags.len());
        step.push("-fsycl".to_owned());
        if self.model == OffloadModel::New {
            step.push(self.model.flag().to_owned());
        }
        self.push_targets(kind, &mut step);
        for (stage, flag) in &self.flags {
            let is_given = match (stage, kind) {
                (Stage::Both, _) | (_, StepKind::CompileAndLink) => true,
                (Stage::Link, _) => kind == StepKind::Link,
                (Stage::Compile, _) => kind != StepKind::Link,
                (Stage::FirstCompile, _) => kind == StepKind::FirstCompile,
            };
            if is_given {
                flag.push_to(&mut step);
            }
        }
        step.extend(files.iter().map(|&file| file.to_owned()));
        step.into()
    }

    fn push_targets(&self, kind: StepKind, step: &mut Vec<String>) {
        let architectures = || self.targets.iter().map(|target| target.architecture());
        let arch_list = || architectures().collect::<Vec<_>>().join(",");
        match (self.selection, kind) {
            (Selection::Default, _) | (Selection::TargetsAtCompileOnly, StepKind::Link) => {}
            (Selection::ArchList, _) => step.push(format!("--offload-arch={}", arch_list())),
            (Selection::ArchEach, _) => {
                step.extend(architectures().map(|name| format!("--offload-arch={name}")));
            }
            (Selection::ArchListLessOne, _) => step.extend([
                format!("--offload-arch=kbl,{}", arch_list()),
                "--no-offload-arch=kbl".to_owned(),
            ]),
            (Selection::TargetsAfterOthers, _) => step.extend([
                "-fsycl-targets=intel_gpu_adl_n".to_owned(),
                targets_flag(&self.targets),
            ]),
            (Selection::MoreTargetsAtLink, StepKind::FirstCompile | StepKind::SecondCompile) => {
                step.push(targets_flag(&self.targets[..1]));
            }
            _ => step.push(targets_flag(&self.targets)),
        }
        if self.targets.iter().any(|target| target.is_other_vendors()) {
            step.extend(WITHOUT_VENDOR_LIBRARIES.map(str::to_owned));
        }
    }
}

fn targets_flag(targets: &[Target]) -> String {
    let mut flag = String::with_capacity(64);
    flag.push_str("-fsycl-targets");
    for (index, target) in targets.iter().enumerate() {
        flag.push(if index == 0 { '=' } else { ',' });
        target.push_name(&mut flag);
    }
    flag
}

fn addressed(name: &str, target: Option<Target>) -> String {
    let mut flag = String::with_capacity(48);
    flag.push_str(name);
    if let Some(target) = target {
        flag.push('=');
        target.push_name(&mut flag);
    }
    flag
}

impl Flag {
    /// A driver flag as the table knows it, and the one that may be its value.
    pub fn parsed(&self) -> impl Iterator<Item = fwdcheck_core::flags::Flag<'static>> + use<> {
        let args = if let Self::Driver(args) = self {
            *args
        } else {
            &[]
        };
        let nexts = args.iter().skip(1).map(|it| Some(*it)).chain([None]);
        args.iter()
            .zip(nexts)
            .filter_map(|(arg, next)| Syntax::Gnu.flag(arg, next))
    }

    fn push_to(&self, step: &mut Vec<String>) {
        match self {
            Self::Driver(args) => step.extend(args.iter().map(|&arg| arg.to_owned())),
            Self::ForTool(flag, target, value) => {
                step.extend([addressed(flag, *target), (*value).to_owned()]);
            }
            Self::Backend {
                form,
                target,
                options,
                spacing,
            } => {
                let name = match form {
                    Form::XsPerWord | Form::XsJoined => return push_per_word(*form, options, step),
                    Form::Xs => addressed("-Xs", None),
                    Form::Backend => addressed("-Xsycl-target-backend", Some(*target)),
                    Form::BareBackend => addressed("-Xsycl-target-backend", None),
                    Form::Linker => addressed("-Xsycl-target-linker", Some(*target)),
                    Form::BareLinker => addressed("-Xsycl-target-linker", None),
                };
                step.extend([name, value(options, *spacing)]);
            }
        }
    }
}

fn push_per_word(form: Form, options: &[BackendOption], step: &mut Vec<String>) {
    for option in options {
        // `-Xsfoo` is not split, so quotes would stay in it.
        let is_quoted = |marks: &Marks| !matches!(marks.shape, Shape::Word | Shape::Comma);
        let joins = form == Form::XsJoined
            && !matches!(option, BackendOption::Marked(_, marks) if is_quoted(marks));
        let mut value = String::new();
        let value = option.push_value(&mut value).then_some(value);
        let leading = option.leading().iter().map(ToString::to_string);
        for word in leading.chain(value) {
            match word.strip_prefix('-').filter(|_| joins) {
                Some(rest) => step.push(format!("-Xs{rest}")),
                None => step.extend(["-Xs".to_owned(), word]),
            }
        }
    }
}

fn value(options: &[BackendOption], spacing: Spacing) -> String {
    let gap = match spacing {
        Spacing::Single | Spacing::Padded => " ",
        Spacing::Double => "  ",
        Spacing::Tab => "\t",
    };
    let mut text = String::with_capacity(96);
    for option in options {
        for word in option.leading() {
            text.extend([word, gap]);
        }
        if option.push_value(&mut text) {
            text.push_str(gap);
        }
    }
    if spacing == Spacing::Padded {
        text.insert(0, ' ');
    } else {
        text.truncate(text.len().saturating_sub(gap.len()));
    }
    text
}
