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
use crate::audit::result::{Rewrite, Target};
use crate::audit::rewrite::text::{self, Names};
use crate::audit::rewrite::{Fix, Found, Scripts};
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
    let (mut scripts, mut patcher, host_only) = (
        Scripts::new(owners, clusters),
        Patcher::new(owners),
        Explained::host_only(question),
    );
    let (todays, fail): (Vec<_>, Vec<_>) = all.iter().map(|it| it.today(owners, question)).unzip();
    for (linked, today) in all.iter_mut().zip(&todays) {
        for part in linked
            .parts
            .iter_mut()
            .filter(|it| mistyped(today).is_some() && it.fix().is_none())
        {
            part.found = Cow::Owned(Found::Fix(Fix::keeping_flags(part.judged)));
        }
        for (part, fix) in linked.fixes() {
            scripts.learn(
                linked.joined,
                part.unit,
                part.cluster,
                [&part.judged.plan, &fix.plan],
            );
        }
    }
    let has_failure = fail.contains(&true);
    let diagnose = |(linked, mut today): (&Linked, Today)| {
        // Jobs run side by side and stop each other, so a log with a failure vouches for no target.
        today.builds = today.builds.filter(|it| !(*it && has_failure));
        let last_link = linked.joined.link.filter(|_| !linked.joined.is_host_linked);
        let edits = linked
            .fixes()
            .flat_map(|(it, fix)| {
                patcher.edits(it.unit, it.cluster, last_link, [&it.judged.plan, &fix.plan])
            })
            .collect();
        let worst = linked
            .parts
            .iter()
            .min_by_key(|it| (it.explained.judgement.verdict, it.fix().is_none()));
        let mut target = worst.map_or(&host_only, |it| it.explained).target(
            linked.joined,
            worst.map(|it| it.unit),
            owners.build,
        );
        if let Some(part) = worst {
            part.add_rewrite(
                &mut target,
                linked.joined,
                mistyped(&today),
                owners,
                &mut scripts,
            );
        }
        if today
            .findings
            .iter()
            .any(|it| it.rule == Rule::LostQuotes && it.is_error())
        {
            (target.verdict, target.summary) = (
                Verdict::BothFail,
                "the driver refuses the command as it is typed".to_owned(),
            );
        }
        let basis = linked.fixes().map(|(_, it)| it.basis).min();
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
    let mut findings = today.findings.iter().filter(|it| it.is_error());
    findings
        .find(|it| {
            it.rule == Rule::LostQuotes || (it.rule == Rule::HostLink && today.is_host_linked)
        })?
        .fix
        .as_deref()
}

impl Linked<'_> {
    fn fixes(&self) -> impl Iterator<Item = (&Part<'_>, &Fix)> {
        self.parts.iter().filter_map(|it| Some((it, it.fix()?)))
    }

    /// Also says whether its log shows a step failing.
    fn today(&self, owners: &Owners, question: &Question) -> (Today, bool) {
        let units = self
            .parts
            .iter()
            .map(|it| (it.unit, &it.judged.plan, it.examined));
        let mut today = Today::of(self.joined, units, owners, question.evaluator);
        let parts = self.parts.iter().filter(|_| !self.remarks.is_empty());
        let steps = Vec::from_iter(
            parts
                .clone()
                .flat_map(|it| it.judged.judgement.steps.clone()),
        );
        let programs = Vec::from_iter(
            parts
                .filter(|it| it.unit.shape != Shape::LinkAssumed)
                .filter_map(|it| it.examined.program.clone()),
        );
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

    fn add_rewrite(
        &self,
        target: &mut Target,
        joined: &Joined,
        mistyped: Option<&str>,
        owners: &Owners,
        scripts: &mut Scripts,
    ) {
        let rewrite = self
            .fix()
            .map(|fix| {
                (
                    fix,
                    scripts.shell(joined, self.unit, [&self.judged.plan, &fix.plan]),
                )
            })
            .map(|(fix, script)| Rewrite {
                steps: fix.plan.scenario().steps,
                shell: script.text,
                has_stray_word: script.has_stray_word,
                cmake: text::cmake(&fix.plan, &self.names(joined, owners)),
                advice: mistyped
                    .map(str::to_owned)
                    .into_iter()
                    .chain(fix.advice())
                    .collect(),
                caveats: fix.caveats(),
            });
        match self.found.shortcoming() {
            None => target.rewrite = rewrite,
            Some(why) => {
                (target.partial_rewrite, target.no_rewrite) = (rewrite, Some(why.to_owned()))
            }
        }
    }

    fn names(&self, joined: &Joined, owners: &Owners) -> Names {
        let of_member = |it: &Member| {
            let archive = it
                .holder
                .filter(|_| it.held != Held::Object)
                .and_then(|it| owners.files.index.last_writer(owners.files.alias(it)));
            owners
                .cmake_name(it.command)
                .or_else(|| owners.cmake_name(archive?))
        };
        Names {
            target: joined.link.and_then(|it| owners.cmake_name(it)),
            compiles: self.unit.compiles.iter().map(of_member).collect(),
        }
    }
}
