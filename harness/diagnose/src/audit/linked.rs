//! Each target with what is known of its flags, put together with its real names and commands.

use std::borrow::Cow;

use fwdcheck_rules::{Rule, Verdict};
use fwdcheck_toolchain::Question;

use crate::audit::build::Remark;
use crate::audit::diagnosis::Diagnosed;
use crate::audit::join::{Cluster, Clusters, Held, Joined, Member, Shape, Unit};
use crate::audit::judge::Judged;
use crate::audit::owners::Owners;
use crate::audit::patch::Patcher;
use crate::audit::result::Rewrite;
use crate::audit::rewrite::text::{self, Names};
use crate::audit::rewrite::{Fix, Found, Mending, Scripts};
use crate::audit::today::{Examined, Logged, Today};
use crate::audit::verdicts::Explained;

pub struct Linked<'a> {
    pub joined: &'a Joined,
    pub parts: Vec<Part<'a>>,
    pub remarks: &'a [&'a Remark],
}

/// One unit, with what was found for all that have its flags.
pub struct Part<'a> {
    pub unit: &'a Unit,
    pub cluster: Cluster,
    pub examined: &'a Examined,
    pub judged: &'a Judged,
    pub explained: &'a Explained,
    pub found: Cow<'a, Found>,
}

pub fn diagnose(
    mut all: Vec<Linked>,
    owners: &Owners,
    clusters: Clusters,
    question: &Question,
) -> Vec<Diagnosed> {
    let (mut scripts, mut patcher) = (Scripts::new(owners, clusters), Patcher::new(owners));
    let host_only = Explained::host_only(question);
    let (todays, fail): (Vec<_>, Vec<_>) = all.iter().map(|it| it.today(owners, question)).unzip();
    for (linked, today) in all.iter_mut().zip(&todays) {
        for part in &mut linked.parts {
            if mistyped(today).is_some() && part.fix().is_none() {
                part.found = Cow::Owned(Found::Fix(Fix::keeping_flags(part.judged)));
            }
        }
        linked.mendings().for_each(|it| scripts.learn(it));
    }
    let has_failure = fail.contains(&true);
    let diagnose = |(linked, mut today): (&Linked, Today)| {
        // Jobs run side by side and stop each other, so a log with a failure vouches for no target.
        today.builds = today.builds.filter(|it| !(*it && has_failure));
        let edits = linked.mendings().flat_map(|it| patcher.edits(it)).collect();
        let rank = |it: &&Part| (it.explained.judgement.verdict, it.fix().is_none());
        let worst = linked.parts.iter().min_by_key(rank);
        let explained = worst.map_or(&host_only, |it| it.explained);
        let mut target = explained.target(linked.joined, worst.map(|it| it.unit), owners.build);
        if let Some(part) = worst {
            let rewrite = part.rewrite(linked.joined, &today, owners, &mut scripts);
            target.no_rewrite = part.found.shortcoming().map(str::to_owned);
            match target.no_rewrite {
                None => target.rewrite = rewrite,
                Some(_) => target.partial_rewrite = rewrite,
            }
        }
        if today.errors().any(|it| it.rule == Rule::LostQuotes) {
            target.verdict = Verdict::BothFail;
            target.summary = "the driver refuses the command as it is typed".to_owned();
        }
        let fixes = linked.parts.iter().filter_map(Part::fix);
        let basis = fixes.map(|it| it.basis).min();
        Diagnosed {
            target,
            today,
            basis,
            edits,
            accepted: false,
            wants_pvc: question.evaluator.wanted.has_pvc(),
        }
    };
    all.iter().zip(todays).map(diagnose).collect()
}

/// The fix of a fault that lies in a command's quotes or tool, and not in its flags.
fn mistyped(today: &Today) -> Option<&str> {
    let mistake = today.errors().find(|it| {
        it.rule == Rule::LostQuotes || (it.rule == Rule::HostLink && today.is_host_linked)
    });
    mistake?.fix.as_deref()
}

impl Linked<'_> {
    fn mendings(&self) -> impl Iterator<Item = Mending<'_>> {
        self.parts.iter().filter_map(|it| it.mending(self.joined))
    }

    /// Also says whether its log shows a step failing.
    fn today(&self, owners: &Owners, question: &Question) -> (Today, bool) {
        let units = self
            .parts
            .iter()
            .map(|it| (it.unit, &it.judged.plan, it.examined));
        let mut today = Today::of(self.joined, units, owners, question.evaluator);
        let (mut steps, mut programs) = (Vec::new(), Vec::new());
        for part in self.parts.iter().filter(|_| !self.remarks.is_empty()) {
            steps.extend_from_slice(&part.judged.judgement.steps);
            if part.unit.shape != Shape::LinkAssumed {
                programs.extend(part.examined.program.clone());
            }
        }
        let logged = Logged {
            target: self.joined,
            remarks: self.remarks,
            owners,
            evaluator: question.evaluator,
            steps: &steps,
            programs: &programs,
        };
        let fails = logged.add_to(&mut today);
        (today, fails)
    }
}

impl Part<'_> {
    fn fix(&self) -> Option<&Fix> {
        match &*self.found {
            Found::Fix(fix) => Some(fix),
            _ => None,
        }
    }

    fn mending<'a>(&'a self, target: &'a Joined) -> Option<Mending<'a>> {
        Some(Mending {
            target,
            unit: self.unit,
            cluster: self.cluster,
            before: &self.judged.plan,
            after: &self.fix()?.plan,
        })
    }

    fn rewrite(
        &self,
        joined: &Joined,
        today: &Today,
        owners: &Owners,
        scripts: &mut Scripts,
    ) -> Option<Rewrite> {
        let (fix, script) = (self.fix()?, scripts.shell(self.mending(joined)?));
        let mistyped = mistyped(today).map(str::to_owned);
        Some(Rewrite {
            steps: fix.plan.scenario().steps,
            shell: script.text,
            has_stray_word: script.has_stray_word,
            cmake: text::cmake(&fix.plan, &self.names(joined, owners)),
            advice: mistyped.into_iter().chain(fix.advice()).collect(),
            caveats: fix.caveats(),
        })
    }

    fn names(&self, joined: &Joined, owners: &Owners) -> Names {
        let of_member = |it: &Member| {
            owners.cmake_name(it.command).or_else(|| {
                let archive = it.holder.filter(|_| it.held != Held::Object)?;
                owners.cmake_name(
                    owners
                        .files
                        .index
                        .last_writer(owners.files.alias(archive))?,
                )
            })
        };
        Names {
            target: joined.link.and_then(|it| owners.cmake_name(it)),
            compiles: self.unit.compiles.iter().map(of_member).collect(),
        }
    }
}
