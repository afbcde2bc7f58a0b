//! A fix as the build's own commands, changed. They are only written, never run.

use std::collections::{HashMap, HashSet};

use super::flag_change::FlagChange;
use super::link_command::{LinkChange, Linking};
use super::mending::Mending;
use crate::audit::build::{CommandId, FlagSetId, Kind};
use crate::audit::flags::{Flag, FlagSet};
use crate::audit::join::{Cluster, Clusters, Shape};
use crate::audit::owners::Owners;
use crate::audit::paths;

use crate::audit::typed::Role;

/// A library of more commands is written out for the first target only, or many targets would each repeat it.
const MAX_REPEATED: usize = 50;
/// How deep libraries that link each other are followed.
const MAX_DEPTH: usize = 32;

/// First learns every target's fix, as one target's commands may build another's library.
pub struct Scripts<'a> {
    owners: &'a Owners<'a>,
    clusters: Clusters,
    compiles: HashMap<(Cluster, FlagSetId), FlagChange>,
    links: HashMap<CommandId, LinkChange>,
    /// The large libraries, each with the target whose commands make it.
    written: HashMap<CommandId, String>,
}

#[derive(Default)]
pub struct Script {
    pub text: String,
    pub has_stray_word: bool,
    seen: HashSet<CommandId>,
    /// The objects so far, by the flags of their compile steps.
    objects: HashMap<FlagSetId, Vec<CommandId>>,
}

impl<'a> Scripts<'a> {
    pub fn new(owners: &'a Owners<'a>, clusters: Clusters) -> Self {
        Self {
            owners,
            clusters,
            compiles: HashMap::new(),
            links: HashMap::new(),
            written: HashMap::new(),
        }
    }

    pub fn learn(&mut self, mending: Mending) {
        let (target, unit) = (mending.target, mending.unit);
        let (before, after) = (mending.before, mending.after);
        for (id, (old, new)) in mending.changed_compiles(self.owners.build) {
            let known = self.compiles.entry((mending.cluster, id));
            known.or_insert_with(|| FlagChange::new(&old.flags, &new.flags));
        }
        let (Some(flags), Some(link)) = (after.link.clone(), unit.link.or(target.link)) else {
            return;
        };
        let last = target.link.unwrap_or(link);
        let compile = unit.compiles.first().map(|it| it.command);
        let ends_device_link = before.link.as_ref().is_some_and(FlagSet::is_device_link)
            && !flags.is_device_link()
            && last != link;
        if ends_device_link {
            self.links.entry(link).or_default().linking = Linking::Dropped;
        }
        let changed = if ends_device_link { last } else { link };
        let change = self.links.entry(changed).or_default();
        match (unit.link, compile) {
            _ if ends_device_link => change.linking = Linking::ByToolOf(link, flags),
            (Some(_), _) => change.linking = Linking::WithFlags(flags),
            (None, Some(compile)) if target.is_host_linked => {
                change.linking = Linking::ByToolOf(compile, flags)
            }
            (None, Some(compile)) => change.device_links.push((compile, flags)),
            (None, None) => {}
        }
        change.own_compile = mending.own_compile().cloned();
        change.names_libraries |= before.has_exact_names && !after.has_exact_names;
        change.whole_archives.extend(mending.whole_archives());
    }

    /// All the commands that make the target, in their order.
    pub fn shell(&mut self, mending: Mending) -> Script {
        let (target, unit, after) = (mending.target, mending.unit, mending.after);
        let (build, mut script) = (self.owners.build, Script::default());
        let Some(first) = target.link.or(unit.commands().next()) else {
            return script;
        };
        let typed = &build.command(first).typed;
        let text = |set: &FlagSet| Vec::from_iter(set.flags.iter().map(Flag::text)).join(" ");
        if let (Shape::CompileAssumed, [compile]) = (unit.shape, &after.compiles[..])
            && after.compiles != mending.before.compiles
        {
            let comment = format!("First compile each of its sources with: {}", text(compile));
            typed.write_comment(&comment, &mut script.text);
        }
        let cluster = self.clusters.of(first);
        let unlinked = unit
            .compile_flags(build)
            .flat_map(|it| self.owners.compiles(cluster, it))
            .filter(|_| target.link.is_none());
        for id in Vec::from_iter(target.link.iter().chain(unlinked).copied()) {
            self.add(id, &target.id, 0, &mut script);
        }
        if let Some(link) = after.link.as_ref().filter(|_| target.link.is_none()) {
            typed.write_comment(&format!("Then link with: {}", text(link)), &mut script.text);
        }
        script.text.pop();
        script
    }

    fn add(&mut self, id: CommandId, target: &str, depth: usize, script: &mut Script) {
        let (build, files) = (self.owners.build, &self.owners.files);
        let (command, before) = (build.command(id), script.seen.len());
        let typed = &command.typed;
        if typed.is_empty() || !script.seen.insert(id) {
            return;
        }
        let earlier = self.written.get(&id).map(String::as_str);
        if depth > 0
            && let Some(earlier) = earlier.or((depth > MAX_DEPTH).then_some("its own"))
        {
            let name = self.owners.of(id).0.name;
            let comment = format!("First build {name} by the commands for {earlier}.");
            return typed.write_comment(&comment, &mut script.text);
        }
        script.has_stray_word |= typed.has_stray_word;
        for maker in files.makers(build, id) {
            self.add(maker, target, depth + 1, script);
        }
        if script.seen.len() - before > MAX_REPEATED {
            self.written.insert(id, target.to_owned());
        }
        let mut words = typed.words();
        match &command.kind {
            Kind::Compile { .. } => {
                script.objects.entry(command.flags).or_default().push(id);
                if let Some(change) = self.compiles.get(&(self.clusters.of(id), command.flags)) {
                    change.apply(&mut words, typed);
                }
            }
            // `ar q` would add a second copy of each member.
            Kind::Archive(archive)
                if !archive.appends
                    && paths::file_name(&words[0].1).ends_with("ar")
                    && !typed.is_for_cmd =>
            {
                let file = typed.word(&archive.output.written);
                typed.write_line(&vec![(Role::Tool, "rm -f".into()), file], &mut script.text);
            }
            Kind::Link(_) if let Some(change) = self.links.get(&id) => {
                return change.write(id, self.owners, &script.objects, &mut script.text);
            }
            Kind::Archive(_) | Kind::Link(_) => {}
        }
        typed.write_line(&words, &mut script.text);
    }
}
