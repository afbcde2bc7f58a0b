//! A fix as the edits that it takes in the real build.

use std::collections::{HashMap, HashSet};

use fwdcheck_rules::Place;
use serde::Serialize;

use crate::audit::Stage;
use crate::audit::build::{CommandId, FlagSetId};

use crate::audit::flags::{Flag, FlagSet};
use crate::audit::join::Cluster;
use crate::audit::owners::{Owner, Owners};
use crate::audit::rewrite::{Mending, surplus, text};

/// What changes in the flags of one step of one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    /// A CMake target, or else the file that the step makes.
    pub target: String,
    pub stage: Stage,
    /// The command in the input.
    pub place: Place,
    /// The line of CMake that has the flag which goes, or else the target's other offloading flags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Place>,
    /// Quoted for a shell.
    pub remove: Vec<String>,
    /// They go after the step's other flags.
    pub add: Vec<String>,
    /// The static libraries that it has to take whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub whole_archives: Vec<String>,
    /// The step does not exist yet, and `add` has all its offloading flags.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_new_step: bool,
    /// A flag that goes stands in a variable such as `CMAKE_CXX_FLAGS`, which other steps get too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removes_from_variable: bool,
    /// For a CMake target, the lines that make the additions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cmake: Vec<String>,
}

/// Gives each edit once, to the first target that needs it.
pub struct Patcher<'a> {
    owners: &'a Owners<'a>,
    patched_compiles: HashSet<(Cluster, FlagSetId)>,
    patched_links: HashSet<CommandId>,
    /// To find one takes a look at each member, and many links may take one library.
    library_owners: HashMap<CommandId, Owner>,
}

impl<'a> Patcher<'a> {
    pub fn new(owners: &'a Owners<'a>) -> Self {
        Self {
            owners,
            patched_compiles: HashSet::new(),
            patched_links: HashSet::new(),
            library_owners: HashMap::new(),
        }
    }

    pub fn edits(&mut self, mending: Mending) -> Vec<Edit> {
        let (cluster, before, after) = (mending.cluster, mending.before, mending.after);
        let mut edits = Vec::new();
        for (id, (old, new)) in mending.changed_compiles(self.owners.build) {
            if self.patched_compiles.insert((cluster, id)) {
                let commands = self.owners.compiles(cluster, id).iter();
                edits.extend(commands.map(|it| self.edit(*it, Stage::Compile, Some(old), new)));
            }
        }
        let last_link = mending
            .target
            .link
            .filter(|_| !mending.target.is_host_linked);
        let link = mending.unit.link.or(last_link);
        let link = link.filter(|it| self.patched_links.insert(*it));
        let (Some(link), Some(new)) = (link, &after.link) else {
            return edits;
        };
        let own = mending.own_compile();
        edits.extend(own.map(|set| self.edit(link, Stage::Compile, None, set)));
        let mut edit = self.edit(link, Stage::Link, before.link.as_ref(), new);
        for library in mending.whole_archives() {
            let known = self.library_owners.entry(*library);
            let owner = known.or_insert_with(|| self.owners.of(*library).0).clone();
            if owner.is_cmake_target && self.owners.of(link).0.is_cmake_target {
                edit.cmake
                    .push(text::cmake_whole_archive(&edit.target, &owner.name));
            }
            edit.whole_archives.push(owner.name);
        }
        let is_change = before.link != after.link || after.whole > before.whole;
        edits.extend(is_change.then_some(edit));
        edits
    }

    fn edit(
        &self,
        command: CommandId,
        stage: Stage,
        before: Option<&FlagSet>,
        after: &FlagSet,
    ) -> Edit {
        let (owner, target) = self.owners.of(command);
        let old = before.map_or(&[][..], |it| &it.flags);
        let removed = surplus(old, &after.flags);
        let added: Vec<_> = surplus(&after.flags, old).into_iter().cloned().collect();
        let neighbours = old
            .iter()
            .rev()
            .filter(|it| it.is_for_backend() || it.targets().is_some());
        let mut flags = removed.iter().copied().chain(neighbours);
        let line = flags.find_map(|flag| target?.line_of(flag, stage));
        let is_from_variable =
            |flag: &&Flag| target.is_some_and(|it| it.has_from_variable(flag, stage));
        let cmake = match (owner.is_cmake_target, before) {
            (false, _) => Vec::new(),
            (true, None) if after.is_device_link() => {
                let objects = format!("$<TARGET_OBJECTS:{}>", owner.name);
                text::cmake_device_link(&owner.name, &added, &objects)
            }
            (true, _) => text::cmake_options(stage, &owner.name, &added),
        };
        Edit {
            target: owner.name,
            stage,
            place: self.owners.build.command(command).place.clone(),
            source: line.or_else(|| target?.definition()),
            remove: removed.iter().map(|it| it.text()).collect(),
            add: added.iter().map(Flag::text).collect(),
            whole_archives: Vec::new(),
            is_new_step: before.is_none(),
            removes_from_variable: removed.iter().any(is_from_variable),
            cmake,
        }
    }
}
