//! `crash`, and `rejected` for a tool that fails on flags which the driver accepted.

use fwdcheck_core::{Complaint, Failure, FailureKind, OffloadModel};

use super::Context;
use crate::intent::Link;
use crate::intent::flags::{Carrier, Flags};
use crate::{Finding, Hop, Rule, Waypoint};

pub fn judge(flags: &[Option<Flags>], links: &[Link], context: Context) -> Option<Finding> {
    let failure = context.trace.failure.as_ref()?;
    let own = flags.get(failure.step)?.as_ref()?;
    let link = links.iter().find(|link| link.flags.step == failure.step);
    let reason = failure.reason().trim().trim_end_matches('.');
    let (rule, message) = match failure.kind {
        FailureKind::Refused if objects_to_absent_device(failure, own) => (
            Rule::Rejected,
            format!("the driver refuses a `-device` that was not given: {reason}"),
        ),
        FailureKind::Refused | FailureKind::Unsupported => return None,
        FailureKind::ToolFailed if link.is_some_and(|it| is_users_own(failure, it, flags)) => {
            return None;
        }
        FailureKind::ToolFailed => (
            Rule::Rejected,
            format!("the build fails, though the driver accepts the flags: {reason}"),
        ),
        FailureKind::Crashed => (Rule::Crash, format!("a tool dies: {reason}")),
        FailureKind::TimedOut => (Rule::Crash, format!("a tool hangs: {reason}")),
    };
    let in_wrapper = failure.is_from_wrapper()
        || (rule == Rule::Rejected && own.model == OffloadModel::New && !own.files.compile_only);
    let hop = if in_wrapper {
        Hop::Wrapper
    } else {
        Hop::Driver
    };
    let waypoint = || Waypoint::new(hop, hop.name(), &failure.message).bad_if(true);
    let way = Vec::from_iter(context.criteria.explain.then(waypoint));
    Some(Finding::error(rule, message).at_hop(hop, way))
}

/// A driver that looks only at how a value starts takes `-device_options` for `-device`.
fn objects_to_absent_device(failure: &Failure, flags: &Flags) -> bool {
    let mut tokens = flags.givens.iter().flat_map(|given| &given.tokens);
    failure.complaint() == Some(Complaint::DeviceBesideGpuTarget)
        && !tokens.any(|token| *token == "-device" || token.starts_with("-device="))
}

/// Whether the tool objects to something that the user asked for.
fn is_users_own(failure: &Failure, link: &Link, flags: &[Option<Flags>]) -> bool {
    if failure.complaint() == Some(Complaint::UnequalImages) {
        return has_unequal_images(link, flags);
    }
    // The two models do not read each other's objects.
    if link.compiles.iter().any(|it| it.model != link.flags.model) {
        return true;
    }
    let givens = link.flags.givens.iter();
    let for_translator = givens.filter(|it| it.carrier == Carrier::Translator);
    let mut tokens = for_translator.flat_map(|given| &given.tokens);
    failure.complaint() == Some(Complaint::MissingLibrary)
        || tokens.any(|token| failure.quotes(token))
}

/// Whether two steps compile one target with different options, which no single call can honour.
fn has_unequal_images(link: &Link, flags: &[Option<Flags>]) -> bool {
    link.requests.iter().any(|request| {
        let options_at = |step: usize| {
            let (mentions, switches) = (&request.mentions, &request.switches);
            let mentions =
                mentions[mentions.partition_point(|it| it.given.place.step < step)..].iter();
            let switches = switches[switches.partition_point(|it| it.place.step < step)..].iter();
            let mentions = mentions.take_while(|it| it.given.place.step == step);
            let switches = switches.take_while(|it| it.place.step == step);
            let mode = flags[step]
                .as_ref()
                .and_then(|it| it.implying.register_mode());
            let options = Vec::from_iter(mentions.map(|it| (it.id, it.given.carrier)));
            let switches = Vec::from_iter(switches.map(|it| it.switch));
            (options, switches, mode.map(|mode| mode.flag))
        };
        (request.compiled_at.windows(2)).any(|pair| options_at(pair[0]) != options_at(pair[1]))
    })
}
