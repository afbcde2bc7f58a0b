//! Fixes for links that share objects, such that none undoes another.
//!
//! Each link first looks for a fix that leaves the shared compile steps alone. One that needs them
//! changed gets its way only if every other link is then at least as well off.

use std::collections::{BTreeSet, HashMap};

use fwdcheck_toolchain::{Question, ToolchainError};
use rayon::prelude::*;

use super::moves::Move;
use super::search::{Found, search};
use crate::audit::build::FlagSetId;
use crate::audit::flags::FlagSet;
use crate::audit::judge::Judged;

/// Each may take a search for every link of the cluster.
const MAX_PROPOSALS: usize = 16;

/// The new flags of shared compile steps, and the moves that led to them.
type Agreed = HashMap<FlagSetId, (FlagSet, Vec<&'static Move>)>;

/// `links` are the distinct links of one cluster, each with the ids of its compile steps' flags.
pub fn solve<'a>(
    question: &Question,
    links: &[(&'a Judged, Vec<FlagSetId>)],
) -> Result<Vec<Found>, ToolchainError> {
    let mut users = HashMap::<FlagSetId, usize>::new();
    for id in links.iter().flat_map(|(_, ids)| BTreeSet::from_iter(ids)) {
        *users.entry(*id).or_default() += 1;
    }
    let find =
        |(judged, ids): &(&'a Judged, Vec<FlagSetId>), agreed: &Agreed, may_change_shared: bool| {
            let pin = |(id, own): (_, &'a FlagSet)| match agreed.get(id) {
                Some((flags, _)) => Some(flags),
                None => (own.is_prebuilt || (users[id] > 1 && !may_change_shared)).then_some(own),
            };
            let pins: Vec<_> = ids.iter().zip(&judged.plan.compiles).map(pin).collect();
            let mut found = search(question, judged, &pins)?;
            if let Found::Fix(fix) = &mut found {
                let shared = ids.iter().filter_map(|id| agreed.get(id));
                for step in shared.flat_map(|(_, moves)| moves) {
                    if fix.moves.iter().all(|known| !std::ptr::eq(*known, *step)) {
                        fix.moves.push(step);
                    }
                }
            }
            Ok::<_, ToolchainError>(found)
        };
    let mut agreed = Agreed::new();
    let alone = links.par_iter().map(|link| find(link, &agreed, false));
    let mut all: Vec<_> = alone.collect::<Result<_, _>>()?;
    let mut proposals = 0..MAX_PROPOSALS;
    for (index, link @ (judged, ids)) in links.iter().enumerate() {
        let is_open = |id| users[id] > 1 && !agreed.contains_key(id);
        if all[index].grade() > 0 || !ids.iter().any(is_open) || proposals.next().is_none() {
            continue;
        }
        let Found::Fix(fix) = find(link, &agreed, true)? else {
            continue;
        };
        let mut proposed = agreed.clone();
        let (_, own) = fix.plan.split_compiles(&judged.plan);
        for ((id, before), after) in ids.iter().zip(&judged.plan.compiles).zip(own) {
            if before != after && users[id] > 1 {
                proposed
                    .entry(*id)
                    .or_insert_with(|| (after.clone(), fix.moves.clone()));
            }
        }
        let is_new = |id| proposed.contains_key(id) && !agreed.contains_key(id);
        let numbered = links.par_iter().enumerate();
        let touched = numbered.filter(|(_, (_, ids))| ids.iter().any(is_new));
        let again = touched.map(|(at, link)| Ok((at, find(link, &proposed, false)?)));
        let again: Vec<_> = again.collect::<Result<_, ToolchainError>>()?;
        // One without a fix under the new flags is not known to keep even its old meaning.
        if again
            .iter()
            .all(|(at, found)| found.grade() >= all[*at].grade().max(1))
        {
            again.into_iter().for_each(|(at, found)| all[at] = found);
            agreed = proposed;
        } else {
            all[index] = Found::Blocked;
        }
    }
    Ok(all)
}
