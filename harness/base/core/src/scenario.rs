//! Compiler command lines to run in order.

use foldhash::HashSet;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::cl;
use crate::flags::{Files, Input, InputKind, OffloadModel, Syntax, Token, Vocabulary, lex, words};

/// The arguments of one compiler run, without the compiler's name; or an [`ArchiveStep`].
pub type Step = Vec<String>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scenario {
    pub id: String,
    #[serde(deserialize_with = "non_empty_steps")]
    pub steps: Vec<Step>,
    /// The steps that stand for a library on disk, whose offload model no later build changes.
    #[serde(skip)]
    pub prebuilt: Vec<usize>,
}

fn non_empty_steps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Step>, D::Error> {
    let steps = Vec::<Step>::deserialize(deserializer)?;
    if steps.is_empty() || steps.iter().any(Vec::is_empty) {
        return Err(de::Error::custom(
            "a scenario needs at least one step, and each step an argument",
        ));
    }
    Ok(steps)
}

/// A step `ar rcs libx.a a.o …`, which collects objects of earlier steps in a static archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArchiveStep<'a> {
    pub archive: &'a str,
    pub members: &'a [String],
}

impl<'a> ArchiveStep<'a> {
    pub fn of(step: &'a [String]) -> Option<Self> {
        match step {
            [tool, _mode, archive, members @ ..] if tool == "ar" => Some(Self { archive, members }),
            _ => None,
        }
    }
}

impl Scenario {
    pub fn new(id: impl Into<String>, steps: Vec<Step>) -> Self {
        Self {
            id: id.into(),
            steps,
            prebuilt: Vec::new(),
        }
    }

    /// The same scenario as users write it for `model`: the old one, as the default, has no flag.
    pub fn in_model(&self, model: OffloadModel) -> Self {
        self.with_model_flag(Some(model).filter(|model| *model == OffloadModel::New))
    }

    /// The same scenario with every step asking for `model`, whatever the compiler's default is.
    pub fn forced_into(&self, model: OffloadModel) -> Self {
        self.with_model_flag(Some(model))
    }

    /// The model of its last step. Community clang has only the new one.
    pub fn model(&self) -> OffloadModel {
        match (Vocabulary::of(&self.steps), self.steps.last()) {
            (Vocabulary::Community, _) => OffloadModel::New,
            (_, last) => last.map_or(OffloadModel::Old, |step| OffloadModel::of_step(step)),
        }
    }

    fn with_model_flag(&self, model: Option<OffloadModel>) -> Self {
        let convert = |(index, step): (usize, &Step)| -> Step {
            let mut step = step.clone();
            if self.prebuilt.contains(&index) {
                return step;
            }
            step.retain(|arg| OffloadModel::of_flag(arg).is_none());
            if let (Some(model), None) = (model, ArchiveStep::of(&step)) {
                let after_fsycl = step
                    .iter()
                    .position(|arg| arg == "-fsycl")
                    .map_or(0, |at| at + 1);
                step.insert(after_fsycl, model.flag().to_owned());
            }
            step
        };
        Self::new(
            &self.id,
            self.steps.iter().enumerate().map(convert).collect(),
        )
    }

    /// One line for a POSIX shell that runs the steps with `compiler`.
    pub fn shell_line(&self, compiler: &str) -> String {
        let command = |step: &Step| match ArchiveStep::of(step) {
            Some(_) => words::join_shell(step),
            None => format!("{compiler} {}", words::join_shell(step)),
        };
        self.steps
            .iter()
            .map(command)
            .collect::<Vec<_>>()
            .join(" && ")
    }

    /// The compile steps that a scenario takes for granted.
    ///
    /// A link of nothing but objects that no step builds would hold no device code at all. Its first
    /// object is taken as compiled for the link's targets, with no backend options.
    pub fn assumed_steps(&self) -> Vec<Step> {
        if !self.may_link_foreign_object() {
            return Vec::new();
        }
        let mut built = HashSet::default();
        let mut assumed = Vec::new();
        for step in &self.steps {
            if let Some(ArchiveStep { archive, .. }) = ArchiveStep::of(step) {
                built.insert(archive.to_owned());
                continue;
            }
            let gnu = cl::to_gnu(step);
            let files = Files::of(&gnu);
            let is_unknown =
                |input: &Input| input.kind != InputKind::Source && !built.contains(input.path);
            let object = files
                .inputs
                .iter()
                .find(|input| input.kind == InputKind::Object);
            if let Some(object) =
                object.filter(|_| !files.compile_only && files.inputs.iter().all(is_unknown))
            {
                let mut compile = target_flags(&gnu);
                compile.extend(["-c", "assumed.cpp", "-o", object.path].map(str::to_owned));
                assumed.push(compile);
                built.insert(object.path.to_owned());
            }
            built.extend(files.outputs());
        }
        assumed
    }

    /// A look that needs no parse: most scenarios name each object first as an output.
    fn may_link_foreign_object(&self) -> bool {
        let (mut written, mut previous) = (HashSet::default(), "");
        self.steps.iter().flatten().any(|arg| {
            let is_output = std::mem::replace(&mut previous, arg) == "-o";
            let is_object = !arg.starts_with('-') && InputKind::of(arg) == InputKind::Object;
            written.extend((is_object && is_output).then_some(arg));
            is_object && !written.contains(arg)
        })
    }
}

/// The flags of a step in GNU spelling that choose its offload model and its targets.
pub fn target_flags(step: &[String]) -> Step {
    let selecting = |token| match token {
        Token::Flag(flag) if flag.meaning().selects_targets() => Some(flag.typed.to_owned()),
        _ => None,
    };
    lex(step, Syntax::Gnu).filter_map(selecting).collect()
}
