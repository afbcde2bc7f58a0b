//! What a fix changes in the steps of one unit, for its edits and its commands alike.

use crate::audit::build::{Build, CommandId, FlagSetId};
use crate::audit::flags::FlagSet;
use crate::audit::join::{Cluster, Joined, Unit};
use crate::audit::plan::Recipe;

#[derive(Clone, Copy)]
pub struct Mending<'a> {
    pub target: &'a Joined,
    pub unit: &'a Unit,
    pub cluster: Cluster,
    pub before: &'a Recipe,
    pub after: &'a Recipe,
}

impl<'a> Mending<'a> {
    /// The flags of the new step that compiles the link's own sources.
    pub fn own_compile(self) -> Option<&'a FlagSet> {
        self.after.split_compiles(self.before).0.first()
    }

    /// Each with its flags before and after.
    pub fn changed_compiles(self, build: &Build) -> Vec<(FlagSetId, (&'a FlagSet, &'a FlagSet))> {
        let (_, after) = self.after.split_compiles(self.before);
        let pairs = self.before.compiles.iter().zip(after);
        let all = self.unit.compile_flags(build).zip(pairs);
        all.filter(|(_, (old, new))| old != new).collect()
    }

    /// The commands that make the archives which the link now takes whole.
    pub fn whole_archives(self) -> &'a [CommandId] {
        match self.after.whole > self.before.whole {
            true => &self.unit.libraries,
            false => &[],
        }
    }
}
