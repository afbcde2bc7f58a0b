//! What a log says besides its commands, laid at the door of a target.

use std::collections::HashMap;

use fwdcheck_rules::Place;

use crate::audit::build::{Build, Remark, RemarkKind};
use crate::audit::join::{Clusters, Joined};
use crate::audit::result::name_of;
use crate::audit::{Cause, paths};
use crate::wording;

/// Gives the remarks on each target. One that is about none becomes a target of its own.
pub fn assign<'b>(
    build: &'b Build,
    targets: &mut Vec<Joined>,
    clusters: &mut Clusters,
) -> HashMap<usize, Vec<&'b Remark>> {
    let mut assigned = HashMap::<_, Vec<_>>::new();
    if build.remarks.is_empty() {
        return assigned;
    }
    let (mut by_link, mut by_cluster) = (HashMap::new(), HashMap::new());
    let (mut by_name, mut of_log) = (HashMap::new(), HashMap::new());
    let mut device_library = None;
    for (at, target) in targets.iter().enumerate().rev() {
        // A program that has its kernels from a library fails for that library's faults.
        if !target.units.is_empty() {
            device_library = device_library.or(Some(at));
        }
        by_link.extend(target.link.iter().chain(&target.openmp).map(|it| (*it, at)));
        by_name.insert(paths::file_name(&target.id).to_owned(), at);
        let commands = target.units.iter().flat_map(|it| it.commands());
        by_cluster.extend(commands.map(|it| (clusters.of(it), at)));
    }
    for remark in &build.remarks {
        let surroundings = match &remark.kind {
            RemarkKind::Mention => continue,
            RemarkKind::Unread(why) => {
                add_target(targets, None, &remark.place, Cause::NotJudged, why);
                continue;
            }
            RemarkKind::Symptom(it) => Some(&it.1),
            _ => None,
        };
        let name = surroundings
            .map(|it| paths::file_name(it.program.as_ref().unwrap_or(&it.making)))
            .filter(|it| !it.is_empty());
        let is_run = surroundings.is_some_and(|it| it.is_at_run_time);
        let step = remark.latest.filter(|_| !is_run);
        let mut commands = [step, remark.after, remark.latest].into_iter().flatten();
        let known = name.and_then(|it| by_name.get(it)).or_else(|| {
            commands.find_map(|it| by_link.get(&it).or(by_cluster.get(&clusters.of(it))))
        });
        let target = match known.copied() {
            Some(at)
                if is_run && targets[at].units.is_empty() && targets[at].has_device_library =>
            {
                device_library.unwrap_or(at)
            }
            Some(at) => at,
            None => *of_log.entry(&remark.place.file).or_insert_with(|| {
                let why = "the input has no SYCL command that this belongs to";
                add_target(targets, name, &remark.place, Cause::MissingLink, why)
            }),
        };
        assigned.entry(target).or_default().push(remark);
    }
    assigned
}

fn add_target(
    targets: &mut Vec<Joined>,
    name: Option<&str>,
    place: &Place,
    cause: Cause,
    why: &str,
) -> usize {
    let mut target = Joined::new(&name.map_or_else(|| name_of(place), str::to_owned), place);
    target.doubt(cause, why);
    targets.push(target);
    targets.len() - 1
}

/// The lines that name `-fsycl` and are no command.
pub fn note_on_mentions(build: &Build) -> Option<String> {
    const SHOWN: usize = 3;
    let is_mention = |it: &&Remark| matches!(it.kind, RemarkKind::Mention);
    let mentions = Vec::from_iter(build.remarks.iter().filter(is_mention));
    let places = wording::names(mentions.iter().map(|it| &it.place), SHOWN);
    (!mentions.is_empty())
        .then(|| format!("`-fsycl` stands in lines that are not read as commands: {places}"))
}
