//! A fix as the build's own commands, changed. They are only written, never run.

use std::collections::{HashMap, HashSet};

use super::flag_change::FlagChange;
use super::link_command::{LinkChange, Linking};
use crate::audit::build::{CommandId, FlagSetId, Kind};
use crate::audit::flags::{Flag, FlagSet};
use crate::audit::join::{Cluster, Clusters, Joined, Shape, Unit};
use crate::audit::owners::Owners;
use crate::audit::paths;
use crate::audit::plan::Recipe;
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

    pub fn learn(
        &mut self,
        target: &Joined,
        unit: &Unit,
        cluster: Cluster,
        [before, after]: [&Recipe; 2],
    ) {
        let (own, compiles) = after
            .compiles
            .split_at(after.compiles.len() - before.compiles.len());
        for (id, (old, new)) in unit
            .compile_flags(self.owners.build)
            .zip(before.compiles.iter().zip(compiles))
        {
            if old != new {
                self.compiles
                    .entry((cluster, id))
                    .or_insert_with(|| FlagChange::new(&old.flags, &new.flags));
            }
        }
        let (Some(flags), Some(link)) = (after.link.clone(), unit.link.or(target.link)) else {
            return;
        };
        let (last, compile) = (
            target.link.unwrap_or(link),
            unit.compiles.first().map(|it| it.command),
        );
        let ends_device_link = before.link.as_ref().is_some_and(FlagSet::is_device_link)
            && !flags.is_device_link()
            && last != link;
        if ends_device_link {
            self.links.entry(link).or_default().linking = Linking::Dropped;
        }
        let change = self
            .links
            .entry(if ends_device_link { last } else { link })
            .or_default();
        match (unit.link, compile) {
            _ if ends_device_link => change.linking = Linking::ByToolOf(link, flags),
            (Some(_), _) => change.linking = Linking::WithFlags(flags),
            (None, Some(compile)) if target.is_host_linked => {
                change.linking = Linking::ByToolOf(compile, flags)
            }
            (None, Some(compile)) => change.device_links.push((compile, flags)),
            (None, None) => {}
        }
        change.own_compile = own.first().cloned();
        change.names_libraries |= before.has_exact_names && !after.has_exact_names;
        change
            .whole_archives
            .extend(unit.libraries.iter().filter(|_| after.whole > before.whole));
    }

    /// All the commands that make `target`, in their order. `after` is the fix of `unit`.
    pub fn shell(&mut self, target: &Joined, unit: &Unit, [before, after]: [&Recipe; 2]) -> Script {
        let (build, mut script) = (self.owners.build, Script::default());
        let Some(first) = target.link.or(unit.commands().next()) else {
            return script;
        };
        let (typed, text) = (&build.command(first).typed, |set: &FlagSet| {
            Vec::from_iter(set.flags.iter().map(Flag::text)).join(" ")
        });
        if let (Shape::CompileAssumed, [compile]) = (unit.shape, &after.compiles[..])
            && after.compiles != before.compiles
        {
            typed.write_comment(
                &format!("First compile each of its sources with: {}", text(compile)),
                &mut script.text,
            );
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
        if let Some(earlier) = self
            .written
            .get(&id)
            .map(String::as_str)
            .or((depth > MAX_DEPTH).then_some("its own"))
            .filter(|_| depth > 0)
        {
            return typed.write_comment(
                &format!(
                    "First build {} by the commands for {earlier}.",
                    self.owners.of(id).0.name
                ),
                &mut script.text,
            );
        }
        script.has_stray_word |= typed.has_stray_word;
        files
            .makers(build, id)
            .into_iter()
            .for_each(|it| self.add(it, target, depth + 1, script));
        if script.seen.len() - before > MAX_REPEATED {
            self.written.insert(id, target.to_owned());
        }
        let mut words = typed.words();
        match &command.kind {
            Kind::Compile { .. } => {
                script.objects.entry(command.flags).or_default().push(id);
                self.compiles
                    .get(&(self.clusters.of(id), command.flags))
                    .into_iter()
                    .for_each(|it| it.apply(&mut words, typed));
            }
            // `ar q` would add a second copy of each member.
            Kind::Archive(archive)
                if !archive.appends
                    && paths::file_name(&words[0].1).ends_with("ar")
                    && !typed.is_for_cmd =>
            {
                typed.write_line(
                    &vec![
                        (Role::Tool, "rm -f".into()),
                        (Role::Other, typed.quoted(&archive.output.written)),
                    ],
                    &mut script.text,
                );
            }
            Kind::Link(_) if let Some(change) = self.links.get(&id) => {
                return change.write(id, self.owners, &script.objects, &mut script.text);
            }
            Kind::Archive(_) | Kind::Link(_) => {}
        }
        typed.write_line(&words, &mut script.text);
    }
}
