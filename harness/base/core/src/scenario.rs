//! Compiler command lines to run in order.

use std::borrow::Cow;

use foldhash::HashSet;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::flags::{Invocation, OffloadModel, Syntax, Token, Vocabulary, lex, words};
use crate::{Command, Step};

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
    if steps.is_empty() || steps.iter().any(|it| it.is_empty()) {
        return Err(de::Error::custom(
            "a scenario needs at least one step, and each step an argument",
        ));
    }
    Ok(steps)
}

impl Scenario {
    pub fn new(id: impl Into<String>, steps: impl IntoIterator<Item = impl Into<Step>>) -> Self {
        Self {
            id: id.into(),
            steps: steps.into_iter().map(Into::into).collect(),
            prebuilt: Vec::new(),
        }
    }

    /// The same scenario as users write it for `model`: the old one, as the default, has no flag.
    pub fn in_model(&self, model: OffloadModel) -> Self {
        self.with_model_flag(Some(model).filter(|model| *model == OffloadModel::New))
    }

    /// The same scenario with every step that offloads asking for `model`, whatever the compiler's default is.
    pub fn forced_into(&self, model: OffloadModel) -> Self {
        let mut forced = self.with_model_flag(Some(model));
        // Any linker may run a step without `-fsycl`, and knows no such flag.
        let is_plain = |step: &Step| step.invocation().is_some_and(|it| !it.offloads());
        if self.invocations().any(|(_, it)| it.offloads()) {
            let steps = forced.steps.iter_mut().zip(&self.steps);
            steps
                .filter(|(_, it)| is_plain(it))
                .for_each(|(step, plain)| step.clone_from(plain));
        }
        forced
    }

    /// The one that it is written in, where no compiler tells.
    pub fn vocabulary(&self) -> Vocabulary {
        match self.invocations().any(|(_, it)| it.is_community) {
            true => Vocabulary::Community,
            false => Vocabulary::IntelLlvm,
        }
    }

    /// The model of its last step. Community clang has only the new one.
    pub fn model(&self) -> OffloadModel {
        match (self.vocabulary(), self.steps.last()) {
            (Vocabulary::Community, _) => OffloadModel::New,
            (_, last) => last
                .and_then(Step::invocation)
                .map_or(OffloadModel::Old, |it| it.model),
        }
    }

    fn with_model_flag(&self, model: Option<OffloadModel>) -> Self {
        let convert = |(index, step): (usize, &Step)| match step.archive().is_some()
            || self.prebuilt.contains(&index)
        {
            true => step.clone(),
            false => step.edited(|words| set_model_flag(words, model)),
        };
        Self {
            prebuilt: self.prebuilt.clone(),
            ..Self::new(&self.id, self.steps.iter().enumerate().map(convert))
        }
    }

    /// The runs of the compiler, each with the number of its step.
    pub fn invocations(&self) -> impl DoubleEndedIterator<Item = (usize, &Invocation<'_>)> + Clone {
        self.steps
            .iter()
            .enumerate()
            .filter_map(|(number, it)| Some((number, it.invocation()?)))
    }

    /// One line for a POSIX shell that runs the steps with `compiler`.
    pub fn shell_line(&self, compiler: &str) -> String {
        let command = |step: &Step| match step.archive() {
            Some(_) => words::join_shell(step),
            None => format!("{compiler} {}", words::join_shell(step)),
        };
        Vec::from_iter(self.steps.iter().map(command)).join(" && ")
    }

    /// The compile steps that a scenario takes for granted.
    ///
    /// A link of nothing but objects that no step builds would hold no device code at all. Its first
    /// object is taken as compiled for the link's targets, with no backend options.
    pub fn assumed_steps(&self) -> Vec<Step> {
        let (mut built, mut assumed) = (HashSet::<Cow<str>>::default(), Vec::new());
        let links_objects = |step: &Step| {
            step.invocation()
                .is_some_and(|it| it.files.sources().next().is_none())
        };
        let last = self.steps.iter().rposition(links_objects);
        let end = last.map_or(0, |last| last + 1);
        for (index, step) in self.steps[..end].iter().enumerate() {
            let files = match step.command() {
                Command::Archiver(it) => {
                    built.insert(it.archive.into());
                    continue;
                }
                Command::Compiler(it) => &it.files,
            };
            if let Some(object) = files.assumed_object(|path| built.contains(path)) {
                let mut compile = target_flags(&step.in_gnu_spelling());
                compile.extend(["-c", "assumed.cpp", "-o", object].map(str::to_owned));
                assumed.push(compile.into());
                built.insert(object.into());
            }
            if index + 1 < end {
                built.extend(files.outputs());
            }
        }
        assumed
    }
}

/// Leaves the words of a compiler's step with the flag of `model` alone, or with that of neither.
pub fn set_model_flag(words: &mut Vec<String>, model: Option<OffloadModel>) {
    words.retain(|arg| OffloadModel::of_flag(arg).is_none());
    if let Some(model) = model {
        let fsycl = words.iter().position(|arg| arg == "-fsycl");
        words.insert(fsycl.map_or(0, |at| at + 1), model.flag().to_owned());
    }
}

/// The flags of a step in GNU spelling that choose its offload model and its targets.
pub fn target_flags(step: &[String]) -> Vec<String> {
    let selecting = |token| match token {
        Token::Flag(flag) if flag.meaning().selects_targets() => Some(flag.typed.to_owned()),
        _ => None,
    };
    lex(step, Syntax::Gnu).filter_map(selecting).collect()
}
