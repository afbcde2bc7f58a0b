//! The moves that rewrite ocloc's own options.

use std::collections::HashSet;

use super::calls::{self, OclocOption, Original};
use super::targets::{GENERIC_GPU, arch, is_alias, is_generic_gpu, rename_targets};
use crate::audit::flags::{Flag, FlagSet};
use crate::audit::plan::Recipe;

fn is_gpu(target: &str) -> bool {
    is_alias(target) || is_generic_gpu(target)
}

fn may_reach_gpu(flag: &Flag) -> bool {
    flag.is_for_backend() && flag.addressee().is_none_or(is_gpu)
}

/// The driver refuses a backend value for an `intel_gpu_*` target that starts with `-device`, even
/// as part of `-device_options`. The linker option's value goes to the same ocloc call.
fn flag_for(target: &str, options: &[OclocOption]) -> Flag {
    let value = calls::value(options);
    let tool = if is_alias(target) && value.starts_with("-device") {
        "linker"
    } else {
        "backend"
    };
    Flag::valued(format!("-Xsycl-target-{tool}={target}"), value)
}

pub fn one_word_each(plan: &mut Recipe, _: &Original) {
    for flag in plan.flags_mut() {
        if may_reach_gpu(flag) && flag.tokens().iter().any(|token| token.contains(' ')) {
            flag.value = Some(calls::value(&calls::options_of([&*flag])));
        }
    }
}

pub fn per_device_options(plan: &mut Recipe, _: &Original) {
    for flag in plan.flags_mut() {
        let target = flag.addressee().filter(|_| flag.is_for_backend());
        let Some((target, device)) = target.zip(target.and_then(arch)) else {
            continue;
        };
        let options = calls::options_of([&*flag]);
        if options.iter().any(|option| option.is("-options")) {
            let options = Vec::from_iter(options.iter().map(|it| it.for_device(device)));
            *flag = flag_for(target, &options);
        }
    }
}

/// On the old side the driver still implies them, and the new one pools them over all GPUs.
pub fn implied_options_spelt_out(plan: &mut Recipe, original: &Original) {
    let Some(link) = &mut plan.link else { return };
    let written = calls::options_of(link.flags.iter().filter(|flag| may_reach_gpu(flag)));
    let (mut implied, mut known, mut per_device) = (Vec::new(), HashSet::new(), HashSet::new());
    let given = written.iter().map(|option| (option, true));
    let received = original.calls.iter().flat_map(|call| &call.options);
    for (option, is_written) in given.chain(received.map(|option| (option, false))) {
        let is_moved = option.is("-options") && per_device.contains(&option.listed);
        if option.is("-device_options") {
            per_device.insert(&option.listed);
        }
        if known.insert(option) && !is_moved && !is_written {
            implied.push(option.clone());
        }
    }
    let targets = link.targets();
    let generic = targets.iter().find(|target| is_generic_gpu(target));
    let target = generic.or(targets.iter().find(|target| is_alias(target)));
    let Some(target) = target.filter(|_| !implied.is_empty()) else {
        return;
    };
    let own_flag = flag_for(target, &implied);
    // They go before the user's options, which can thus override them, but after `-device`.
    let has_one_target = targets.len() == 1;
    let at = link.flags.iter().position(may_reach_gpu);
    let at = at.unwrap_or(link.flags.len());
    if let Some(first) = link.flags.get_mut(at)
        && (has_one_target || first.addressee().is_some_and(is_generic_gpu))
        && let [device, rest @ ..] = &calls::options_of([&*first])[..]
        && device.is("-device")
        && device.head.len() == 2
    {
        // In one value with `-device`, the driver calls PVC's register mode deprecated.
        let mut remainder = first.clone();
        remainder.value = Some(calls::value(rest));
        first.value = Some(calls::value(std::slice::from_ref(device)));
        let after = [own_flag].into_iter();
        let after = after.chain((!rest.is_empty()).then_some(remainder));
        link.flags.splice(at + 1..at + 1, after);
        return;
    }
    link.flags.insert(at, own_flag);
}

pub fn one_device_list(plan: &mut Recipe, original: &Original) {
    if !plan.link.iter().flat_map(FlagSet::targets).any(is_alias) || original.calls.is_empty() {
        return;
    }
    // Inside a list, ocloc takes only a device's own name or version, and no `bmg_g21`.
    let names = |typed: &str| -> Vec<String> {
        let devices = fwdcheck_ocloc::select_devices(original.ocloc, typed).unwrap_or_default();
        devices
            .iter()
            .map(|ip| ip.name().map_or_else(|| ip.to_string(), str::to_owned))
            .collect()
    };
    let calls = original.calls.iter();
    let of_calls: Vec<HashSet<_>> = calls.map(|it| it.options.iter().collect()).collect();
    let is_common = |option| of_calls.iter().all(|options| options.contains(option));
    let mut seen = HashSet::new();
    let (mut devices, mut options) = (Vec::new(), Vec::new());
    for call in &original.calls {
        for device in names(&call.device) {
            for option in &call.options {
                let mut option = if is_common(option) {
                    option.clone()
                } else {
                    option.for_device(&device)
                };
                if option.is("-device_options")
                    && !option.listed.is_empty()
                    && let [name] = &names(&option.head[1])[..]
                {
                    option.head[1].clone_from(name);
                }
                if seen.insert(option.clone()) {
                    options.push(option);
                }
            }
            if !devices.contains(&device) {
                devices.push(device);
            }
        }
    }

    rename_targets(plan, |target| is_gpu(target).then_some(GENERIC_GPU));
    plan.sets_mut().for_each(|set| set.remove(may_reach_gpu));
    if let Some(link) = &mut plan.link {
        // In one value with `-device`, the driver calls PVC's register mode deprecated.
        let values = [vec![OclocOption::device(devices.join(","))], options];
        for options in values.iter().filter(|it| !it.is_empty()) {
            link.flags.push(flag_for(GENERIC_GPU, options));
        }
    }
}
