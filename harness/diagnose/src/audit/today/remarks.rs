//! What a log says besides its commands, laid at the door of a target.

use std::collections::HashMap;

use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Finding, Place, Rule};
use fwdcheck_toolchain::advice::of_ocloc_call;

use super::Today;
use crate::audit::Cause;
use crate::audit::build::{Build, RemarkKind};
use crate::audit::join::{Clusters, Joined};

/// A build that fails prints its messages again for each module.
const MAX_PER_TARGET: usize = 8;

/// Gives the remarks on each target. One that is about none becomes a target of its own.
pub fn assign(
    build: &Build,
    targets: &mut Vec<Joined>,
    clusters: &mut Clusters,
    ocloc: &Ocloc,
) -> HashMap<usize, Vec<Finding>> {
    let mut assigned = HashMap::<_, Vec<Finding>>::new();
    let (mut by_link, mut by_cluster, mut of_log) =
        (HashMap::new(), HashMap::new(), HashMap::new());
    for (at, target) in targets
        .iter()
        .enumerate()
        .rev()
        .filter(|_| !build.remarks.is_empty())
    {
        by_link.extend(target.link.map(|it| (it, at)));
        by_cluster.extend(
            target
                .units
                .iter()
                .flat_map(|it| it.commands())
                .map(|it| (clusters.of(it), at)),
        );
    }
    for remark in &build.remarks {
        let mut own_target = |cause, message| {
            targets.push(Joined::new(
                &crate::audit::result::name_of(&remark.place),
                &remark.place,
            ));
            targets
                .last_mut()
                .into_iter()
                .for_each(|it| it.doubt(cause, message));
            targets.len() - 1
        };
        let advice = match &remark.kind {
            RemarkKind::Mention => continue,
            RemarkKind::Unread(why) => {
                own_target(Cause::NotJudged, why);
                continue;
            }
            RemarkKind::Message(advice) => Some(advice.clone()),
            RemarkKind::OclocCall(args) => of_ocloc_call(args, ocloc),
        };
        let known = remark
            .after
            .and_then(|it| by_link.get(&it).or(by_cluster.get(&clusters.of(it))));
        let target = known.copied().unwrap_or_else(|| {
            let message = "the input has no SYCL command that this belongs to";
            *of_log
                .entry(remark.place.file.clone())
                .or_insert_with(|| own_target(Cause::MissingLink, message))
        });
        let all = assigned.entry(target).or_default();
        if let Some(advice) = advice.filter(|it| {
            all.len() < MAX_PER_TARGET
                && all.iter().all(|known| {
                    Finding {
                        place: None,
                        ..known.clone()
                    } != *it
                })
        }) {
            all.push(Finding {
                place: Some(remark.place.clone()),
                ..advice
            });
        }
    }
    assigned
}

/// The lines that name `-fsycl` and are no command.
pub fn note_on_mentions(build: &Build) -> Option<String> {
    const SHOWN: usize = 3;
    let mentions = build
        .remarks
        .iter()
        .filter(|it| matches!(it.kind, RemarkKind::Mention));
    let places: Vec<_> = mentions.map(|it| &it.place).collect();
    let shown: Vec<_> = places
        .iter()
        .copied()
        .take(SHOWN)
        .map(Place::to_string)
        .collect();
    let more = match places.len() - shown.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!places.is_empty()).then(|| {
        format!(
            "`-fsycl` stands in lines that are not read as commands: {}{more}",
            shown.join(", ")
        )
    })
}

impl Today {
    /// Where the flags and the log tell of one thing, the flags tell it better.
    pub(crate) fn add_remarks(&mut self, remarks: Vec<Finding>) {
        let is_fatal = |it: &Finding| it.is_error() && it.rule != Rule::CodeLeftOut;
        if remarks.iter().any(|it| is_fatal(it)) {
            self.builds = Some(false);
        }
        let is_device = |topic| {
            matches!(
                topic,
                Rule::FusedFlag | Rule::UnknownDevice | Rule::NoDevice | Rule::OclocRefuses
            )
        };
        let told: Vec<_> = self.findings.iter().map(|it| it.rule).collect();
        let is_told = |topic| {
            told.iter()
                .any(|it| *it == topic || (is_device(*it) && is_device(topic)))
        };
        self.findings
            .extend(remarks.into_iter().filter(|it| !is_told(it.rule)));
        if self
            .findings
            .iter()
            .any(|it| it.is_error() && it.rule != Rule::ToolFails)
        {
            self.findings
                .retain(|it| !matches!(it.rule, Rule::ToolFails | Rule::NotJudged));
        }
        self.findings.sort_by_key(|it| it.rank());
    }
}
