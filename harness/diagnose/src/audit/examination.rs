//! From joined links to diagnosed targets. Each distinct set of flags is judged once.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use fwdcheck_toolchain::{Question, ToolchainError};
use rayon::prelude::*;

use crate::audit::build::Build;
use crate::audit::join::{self, Cluster, Unit};
use crate::audit::judge::Judged;
use crate::audit::linked::{self, Linked, Part};
use crate::audit::owners::Owners;
use crate::audit::today::{Examined, remarks};
use crate::audit::verdicts::Explained;
use crate::audit::{Cause, Diagnosed, cmake_model, rewrite};

/// Where to look a unit up.
#[derive(Clone, Copy)]
struct Slot {
    cluster: Cluster,
    /// Among the distinct units.
    recipe: usize,
}

/// The distinct units of a cluster. Clusters with the same ones get the same fixes.
type Recipes = BTreeSet<usize>;

/// Also gives remarks on the input.
pub fn examine(
    build: &Build,
    question: &Question,
) -> Result<(Vec<Diagnosed>, Vec<String>), ToolchainError> {
    let (mut targets, mut clusters, files) = join::join(build);
    let remarks = remarks::assign(build, &mut targets, &mut clusters);
    let (mut distinct, mut positions) = (Vec::<Unit>::new(), HashMap::new());
    let mut of_clusters = HashMap::<Cluster, Recipes>::new();
    let mut slot_of = |unit: &Unit| {
        let recipe = *positions.entry(unit.key(build)).or_insert_with(|| {
            distinct.push(unit.clone());
            distinct.len() - 1
        });
        let cluster = clusters.of(unit.commands().next()?);
        of_clusters.entry(cluster).or_default().insert(recipe);
        Some(Slot { cluster, recipe })
    };
    let slots: Vec<Vec<_>> = targets
        .iter()
        .map(|it| it.units.iter().filter_map(&mut slot_of).collect())
        .collect();

    let judge = |unit: &Unit| {
        let plan = unit.plan(build);
        let examined = Examined::of(&plan, question)?;
        let repaired = match rewrite::repaired(&plan, &examined.advice, question.evaluator)? {
            Some((plan, repairs)) => Some(Box::new((Judged::of(plan, question)?, repairs))),
            None => None,
        };
        let mut judged = Judged::of(plan, question)?;
        judged.repaired = repaired;
        Ok::<_, ToolchainError>((examined, judged))
    };
    let judged: Vec<_> = distinct.par_iter().map(judge).collect::<Result<_, _>>()?;
    let solve = |recipes: &Recipes| {
        let link = |at: &usize| (&judged[*at].1, distinct[*at].compile_flags(build).collect());
        let links: Vec<_> = recipes.iter().map(link).collect();
        let mut solved = HashMap::new();
        for (&at, found) in recipes.iter().zip(rewrite::solve(question, &links)?) {
            solved.insert(at, (Explained::of(&judged[at].1, question), found));
        }
        Ok::<_, ToolchainError>(solved)
    };
    let solved = BTreeSet::from_iter(of_clusters.values())
        .into_par_iter()
        .map(|it| Ok((it, solve(it)?)));
    let solved: HashMap<_, HashMap<_, _>> = solved.collect::<Result<_, ToolchainError>>()?;
    let solved: HashMap<_, _> = of_clusters
        .iter()
        .map(|(cluster, recipes)| (cluster, &solved[recipes]))
        .collect();

    for (target, slots) in targets.iter_mut().zip(&slots) {
        for reason in slots.iter().flat_map(|it| &judged[it.recipe].1.cannot_run) {
            target.doubt(Cause::NotJudged, reason);
        }
    }
    let owners = Owners::new(build, files, &mut clusters);
    let part = |(unit, slot): (_, &Slot)| {
        let (examined, judged) = &judged[slot.recipe];
        let (explained, found) = &solved[&slot.cluster][&slot.recipe];
        Part {
            unit,
            cluster: slot.cluster,
            examined,
            judged,
            explained,
            found: Cow::Borrowed(found),
        }
    };
    let all = targets.iter().enumerate().map(|(at, joined)| Linked {
        joined,
        parts: joined.units.iter().zip(&slots[at]).map(part).collect(),
        remarks: remarks.get(&at).map_or(&[], Vec::as_slice),
    });
    let diagnosed = linked::diagnose(all.collect(), &owners, clusters, question);
    let mut notes = Vec::from_iter(remarks::note_on_mentions(build));
    notes.extend(owners.lacks_cmake_lines().then(|| {
        format!("for the lines of CMakeLists.txt, create the empty file {} in the build folder and configure again", cmake_model::QUERY)
    }));
    Ok((diagnosed, notes))
}
