//! From joined links to diagnosed targets. Each distinct set of flags is judged once.

use std::collections::{BTreeSet, HashMap};

use fwdcheck_toolchain::{Question, ToolchainError};
use rayon::prelude::*;

use crate::audit::build::Build;
use crate::audit::join::{self, Cluster, Joined, Joining, Unit};
use crate::audit::judge::Judged;
use crate::audit::owners::Owners;
use crate::audit::patch::Patcher;
use crate::audit::rewrite::{self, Found};
use crate::audit::today::{Examined, Today, remarks};
use crate::audit::verdicts::Explained;
use crate::audit::{Cause, Diagnosed, cmake_model};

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
    let Joining {
        mut targets,
        mut clusters,
        index,
    } = join::join(build);
    let mut remarks = remarks::assign(build, &mut targets, &mut clusters, question.evaluator.ocloc);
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
        Ok((Examined::of(&plan, question)?, Judged::of(plan, question)?))
    };
    let judged: Vec<(Examined, Judged)> = distinct
        .par_iter()
        .map(judge)
        .collect::<Result<_, ToolchainError>>()?;
    let solve = |recipes: &Recipes| {
        let link = |at: &usize| (&judged[*at].1, distinct[*at].compile_flags(build).collect());
        let links: Vec<_> = recipes.iter().map(link).collect();
        let explain = |((at, (judged, _)), found): ((&usize, &(&Judged, _)), Found)| {
            let mut judgement = judged.judgement.clone();
            found.add_to(&mut judgement);
            (
                *at,
                (Explained::of(&judged.plan, judgement, question), found),
            )
        };
        let found = rewrite::solve(question, &links)?;
        Ok::<_, ToolchainError>(recipes.iter().zip(&links).zip(found).map(explain).collect())
    };
    let solved = BTreeSet::from_iter(of_clusters.values())
        .into_par_iter()
        .map(|it| Ok((it, solve(it)?)));
    let solved: HashMap<_, HashMap<_, _>> = solved.collect::<Result<_, ToolchainError>>()?;
    let solved: HashMap<_, _> = of_clusters
        .iter()
        .map(|(cluster, recipes)| (cluster, &solved[recipes]))
        .collect();

    let owners = Owners::new(build, index, &mut clusters);
    let (mut patcher, host_only) = (Patcher::new(&owners), Explained::host_only(question));
    let diagnose = |(at, (mut joined, slots)): (usize, (Joined, Vec<Slot>))| {
        let units = std::mem::take(&mut joined.units);
        let (mut edits, mut bases) = (Vec::new(), Vec::new());
        for (unit, slot) in units.iter().zip(&slots) {
            let judged = &judged[slot.recipe].1;
            judged
                .cannot_run
                .iter()
                .for_each(|reason| joined.doubt(Cause::NotJudged, reason));
            if let (_, Found::Fix(fix)) = &solved[&slot.cluster][&slot.recipe] {
                let last_link = joined.link.filter(|_| !joined.is_host_linked);
                edits.extend(patcher.edits(
                    unit,
                    slot.cluster,
                    last_link,
                    [&judged.plan, &fix.plan],
                ));
                bases.push(fix.basis);
            }
        }
        let examined = units
            .iter()
            .zip(&slots)
            .map(|(unit, it)| (unit, &judged[it.recipe].1.plan, &judged[it.recipe].0));
        let mut today = Today::of(&joined, examined, &owners);
        today.add_remarks(remarks.remove(&at).unwrap_or_default());
        let explained = units
            .iter()
            .zip(&slots)
            .map(|(unit, it)| (Some(unit), &solved[&it.cluster][&it.recipe].0));
        let (unit, worst) = explained
            .min_by_key(|(_, it)| it.judgement.verdict)
            .unwrap_or((None, &host_only));
        Diagnosed {
            target: worst.target(joined, unit, build),
            today,
            basis: bases.into_iter().min(),
            edits,
            accepted: false,
        }
    };
    let diagnosed = targets
        .into_iter()
        .zip(slots)
        .enumerate()
        .map(diagnose)
        .collect();
    let mut notes = Vec::from_iter(remarks::note_on_mentions(build));
    notes.extend(owners.lacks_cmake_lines().then(|| {
        format!("for the lines of CMakeLists.txt, create the empty file {} in the build folder and configure again", cmake_model::QUERY)
    }));
    Ok((diagnosed, notes))
}
