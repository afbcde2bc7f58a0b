//! A target as it is built today: whether it builds, for which devices, and what is amiss.

mod program;
pub mod remarks;

use fwdcheck_rules::Product;
use fwdcheck_toolchain::ToolchainError;
use fwdcheck_toolchain::advice::{Advice, Adviser, Topic};
use serde::Serialize;

pub use self::program::DeviceCode;
use crate::audit::build::Kind;
use crate::audit::cmake_model::FlagOrigin;
use crate::audit::join::{Joined, Shape, Unit};
use crate::audit::owners::Owners;
use crate::audit::plan::Recipe;
use crate::audit::{Cause, Place, Question};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Today {
    /// Nothing where the input does not tell.
    pub builds: Option<bool>,
    pub devices: Vec<DeviceCode>,
    /// The root cause first.
    pub findings: Vec<PlacedAdvice>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlacedAdvice {
    #[serde(flatten)]
    pub advice: Advice,
    /// The flag, the command or the message in the input.
    pub place: Place,
    /// The line of CMake that gives the flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Place>,
}

/// What all targets with one recipe have in common.
pub struct Examined {
    /// Nothing if the toolchain cannot run the flags.
    product: Option<Product>,
    advice: Vec<Advice>,
}

impl Examined {
    /// In the offload model that the flags themselves choose.
    pub fn of(plan: &Recipe, question: &Question) -> Result<Self, ToolchainError> {
        let Question {
            toolchain, ocloc, ..
        } = *question;
        let written = plan.scenario();
        let trace = toolchain.trace(&written)?;
        let findings = toolchain
            .findings(&written, &trace, ocloc)
            .unwrap_or_default();
        let is_judged = toolchain
            .unmodelled(&written, &trace)
            .or(trace.inconclusive())
            .is_none();
        let mut product = Product::of_trace(
            &written,
            &toolchain.known_part(&written, &trace, ocloc),
            ocloc,
        );
        let mut advice = Adviser { toolchain, ocloc }.advise(&written, &trace, &findings)?;
        advice.extend(crate::audit::untraced::apply(
            &mut product,
            &written,
            &trace,
            toolchain,
        ));
        Ok(Self {
            product: is_judged.then_some(product),
            advice,
        })
    }
}

impl Today {
    pub(crate) fn of<'u>(
        target: &Joined,
        units: impl Iterator<Item = (&'u Unit, &'u Recipe, &'u Examined)>,
        owners: &Owners,
    ) -> Self {
        let has_doubt = |causes: &[Cause]| {
            target
                .unresolved
                .iter()
                .any(|it| causes.contains(&it.cause))
        };
        // What is missing of a command may be what mends it.
        let lacks_flags = has_doubt(&[
            Cause::CutOff,
            Cause::Variable,
            Cause::ResponseFile,
            Cause::StrayWord,
            Cause::WithheldFlag,
            Cause::NotJudged,
            Cause::UnknownFolder,
        ]);
        let (mut today, mut fails) = (Self::default(), false);
        for (unit, plan, examined) in units {
            let has_link = unit.shape != Shape::LinkAssumed;
            let holds = |advice: &&Advice| match advice.topic {
                Topic::FusedFlag | Topic::UnknownTarget | Topic::UnknownDevice => true,
                topic => !lacks_flags && (has_link || topic.needs_no_link()),
            };
            let advice = examined.advice.iter().filter(holds);
            today
                .findings
                .extend(advice.map(|it| placed(it, unit, plan, target, owners)));
            let Some(product) = examined
                .product
                .as_ref()
                .filter(|_| has_link && !lacks_flags)
            else {
                continue;
            };
            fails |= !product.builds();
            for received in product.received().into_iter().filter(|_| product.builds()) {
                let code = DeviceCode {
                    device: received.device.clone(),
                    options: received.options.clone(),
                };
                today
                    .devices
                    .extend((!today.devices.contains(&code)).then_some(code));
            }
        }
        today.builds = (fails || target.unresolved.is_empty()).then_some(!fails);
        let at_link = |advice| PlacedAdvice {
            advice,
            place: target.place.clone(),
            source: None,
        };
        if target.is_host_linked && !lacks_flags {
            let message = "a linker without `-fsycl` links the SYCL objects, so the result has no device code, and its kernels cannot run";
            let fix = "link with the SYCL compiler and the compile step's `-fsycl` flags (on Windows with `icx-cl`, as CMake's Ninja generator does), or add an object that `-fsycl-link` makes of them";
            today.findings.push(at_link(
                Advice::error(Topic::HostLink, message).with_fix(fix),
            ));
        }
        let unjudged = target
            .unresolved
            .iter()
            .filter(|it| it.cause == Cause::NotJudged)
            .take(1);
        today
            .findings
            .extend(unjudged.map(|it| at_link(Advice::warning(Topic::NotJudged, &it.message))));
        let link = target.link.map(|it| &owners.build.command(it).kind);
        if let Some(Kind::Link(link)) = link.filter(|_| !today.devices.is_empty())
            && let Some(path) = &link.on_disk
        {
            today.findings.extend(
                program::differences(path, &today.devices)
                    .into_iter()
                    .map(at_link),
            );
        }
        today.findings.sort_by_key(|it| it.advice.rank());
        today
    }
}

/// The advice with the real names and places of one target.
fn placed(
    advice: &Advice,
    unit: &Unit,
    plan: &Recipe,
    target: &Joined,
    owners: &Owners,
) -> PlacedAdvice {
    let (mut advice, mut place, mut source) = (advice.clone(), target.place.clone(), None);
    if let Some((step, made_up)) = advice.source.take() {
        let holder = unit.compiles.get(step).and_then(|it| it.holder);
        let name = holder.map_or("the link's own source".to_owned(), |it| {
            format!("`{}`", owners.file_name(it))
        });
        for text in [&mut advice.message].into_iter().chain(&mut advice.fix) {
            *text = text.replace(&format!("`{made_up}`"), &name);
        }
        place = unit
            .command_of_step(step)
            .map_or(place, |it| owners.build.command(it).place.clone());
    }
    let flag = plan
        .flags()
        .find(|(.., position)| Some(*position) == advice.flag);
    if let Some((flag, stage, index, position)) = flag
        && let Some(command) = unit.command_of_step(position.step)
    {
        place = owners.build.command(command).place_of_flag(index).clone();
        if let Some(FlagOrigin::Line(line)) = owners
            .of(command)
            .1
            .and_then(|it| it.origin_of(flag, stage))
        {
            source = Some(line);
        }
    }
    PlacedAdvice {
        advice,
        place,
        source,
    }
}
