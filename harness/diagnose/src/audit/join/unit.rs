//! The commands that take some device code from source to its backends.

use super::contents::{Held, Member};
use crate::audit::build::{Build, CommandId, FlagSetId};
use crate::audit::flags::FlagSet;
use crate::audit::plan::Recipe;

#[derive(Clone, Debug)]
pub struct Unit {
    pub compiles: Vec<Member>,
    /// The commands that make the archives which hold a [`Held::Archive`] member.
    pub libraries: Vec<CommandId>,
    pub has_exact_name: bool,
    pub link: Option<CommandId>,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    AsWritten,
    LinkHasSource,
    /// The objects are taken as compiled for the link's targets, with no other flag.
    CompileAssumed,
    /// The link is taken to have the flags of the first compile step.
    LinkAssumed,
}

/// Equal for units with equal plans, and cheaper to make.
#[derive(PartialEq, Eq, Hash)]
pub struct UnitKey(Vec<(FlagSetId, Held)>, Option<FlagSetId>, Shape, bool);

impl Unit {
    pub fn without_link(compiles: Vec<Member>, shape: Shape) -> Self {
        let as_object = |it: Member| Member::object(it.command, it.holder);
        Self {
            compiles: compiles.into_iter().map(as_object).collect(),
            libraries: Vec::new(),
            has_exact_name: false,
            link: None,
            shape,
        }
    }

    pub fn key(&self, build: &Build) -> UnitKey {
        let held = self.compiles.iter().map(|it| it.held);
        let link = self.link.map(|it| build.command(it).flags);
        let compiles = self.compile_flags(build).zip(held).collect();
        UnitKey(compiles, link, self.shape, self.has_exact_name)
    }

    pub fn compile_flags(&self, build: &Build) -> impl Iterator<Item = FlagSetId> {
        self.compiles
            .iter()
            .map(|it| build.command(it.command).flags)
    }

    pub fn commands(&self) -> impl Iterator<Item = CommandId> {
        self.compiles.iter().map(|it| it.command).chain(self.link)
    }

    /// The command behind a step of the plan's scenario that has flags, unless that step is assumed.
    pub fn command_of_step(&self, step: usize) -> Option<CommandId> {
        match self.compiles.get(step) {
            Some(compile) => Some(compile.command),
            None if step == 0 && self.shape == Shape::CompileAssumed => None,
            None => self.link,
        }
    }

    pub fn plan(&self, build: &Build) -> Recipe {
        let flags = |command: CommandId| build.flags_of(command).clone();
        let count = |held| self.compiles.iter().filter(|it| it.held == held).count();
        let mut plan = Recipe {
            compiles: self.compiles.iter().map(|it| flags(it.command)).collect(),
            archived: count(Held::WholeArchive) + count(Held::Archive),
            whole: count(Held::WholeArchive),
            link: self.link.map(flags),
            link_has_source: self.shape == Shape::LinkHasSource,
            has_exact_names: self.has_exact_name,
        };
        match self.shape {
            Shape::CompileAssumed => plan
                .compiles
                .extend(plan.link.as_ref().map(FlagSet::targets_only)),
            Shape::LinkAssumed => plan.link = plan.compiles.first().cloned(),
            Shape::AsWritten | Shape::LinkHasSource => {}
        }
        plan
    }
}
