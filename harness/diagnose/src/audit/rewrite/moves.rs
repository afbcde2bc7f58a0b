//! The ways to say the same thing with other flags.
//!
//! A move need not be right for the flags at hand: each result is run before it is believed.

use fwdcheck_core::Triple;
use fwdcheck_core::flags::{Carrier, Meaning, Setting, Switch};

use super::calls::{self, Original};
use super::gpu_options::{
    implied_options_spelt_out, one_device_list, one_word_each, per_device_options,
};
use super::targets::{GENERIC_GPU, arch, is_alias, is_generic_gpu, rename_targets};
use crate::audit::flags::{Flag, FlagSet, Spelling};
use crate::audit::plan::Recipe;

pub struct Move {
    pub apply: fn(&mut Recipe, &Original),
    pub advice: &'static str,
    /// What it changes beyond the devices' options. A rewrite without one is preferred.
    pub caveat: Option<&'static str>,
}

const fn plain(apply: fn(&mut Recipe, &Original), advice: &'static str) -> Move {
    Move {
        apply,
        advice,
        caveat: None,
    }
}

const fn costly(
    apply: fn(&mut Recipe, &Original),
    advice: &'static str,
    caveat: &'static str,
) -> Move {
    Move {
        apply,
        advice,
        caveat: Some(caveat),
    }
}

/// In the order in which they are combined.
pub static MOVES: &[Move] = &[
    plain(whole_archives, "link the static libraries of kernels whole"),
    plain(short_triples, "spell each target as its short triple"),
    plain(same_targets, "name the link's targets, once, at every step"),
    costly(
        no_compression,
        "leave out --offload-compress",
        "the device images are no longer compressed",
    ),
    plain(
        rdc_at_link,
        "link the device code at the link, in place of -fno-sycl-rdc",
    ),
    costly(
        device_link_for_no_rdc,
        "link the device code in a step of its own, in place of -fno-sycl-rdc",
        "a link without -fsycl needs device.o as well",
    ),
    costly(
        no_host_compiler,
        "leave out -fsycl-host-compiler",
        "the SYCL compiler compiles the host code too",
    ),
    costly(
        no_device_link,
        "link the device code at the final link, in place of a -fsycl-link step",
        "the final link has to be run by the SYCL compiler, with these flags",
    ),
    plain(
        compression_at_link,
        "give --offload-compress at the link step only",
    ),
    plain(separate_steps, "compile and link in separate steps"),
    plain(
        no_unaddressed_options,
        "remove the backend options for targets that are not built",
    ),
    plain(
        backend_options_at_link,
        "leave the backend options out of the compile step",
    ),
    plain(
        no_tuning_at_compile,
        "leave the -ftarget options out of the compile step",
    ),
    plain(
        translator_for_triple,
        "address the translator's options to spir64_gen",
    ),
    costly(
        debug_implies_no_optimisation,
        "leave out -O0 beside -g when compiling",
        "this relies on icpx taking -g without -O as -O0",
    ),
    costly(
        debug_for_host,
        "give -g and -O0 to the host compiler only",
        "the device code loses its debug information, and the front end optimises it",
    ),
    costly(
        no_arithmetic_modes_at_compile,
        "leave the floating-point modes out of the compile step",
        "the front end no longer sees these modes",
    ),
    plain(
        implying_flags_at_compile,
        "repeat at the compile step the link's flags that imply backend options",
    ),
    plain(
        quiet_at_compile,
        "write -Xsycl-target-backend for -Xs at the compile step, which warns",
    ),
    plain(device_at_compile, "name the device at the compile step too"),
    plain(one_word_each, "give each word an -options of its own"),
    plain(
        per_device_options,
        "give each GPU's own options through -device_options",
    ),
    plain(
        implied_options_spelt_out,
        "spell out the options that the driver used to imply",
    ),
    costly(
        one_device_list,
        "build all GPUs as spir64_gen with one -device list, at the link step",
        "the intel_gpu targets' __SYCL_TARGET_INTEL_GPU macros and kernel filtering are gone",
    ),
];

fn remove<'a>(sets: impl IntoIterator<Item = &'a mut FlagSet>, unwanted: fn(&Flag) -> bool) {
    sets.into_iter().for_each(|set| set.remove(unwanted));
}

fn short_triples(plan: &mut Recipe, _: &Original) {
    let spir = |target: &str| Triple::parse(target).filter(|it| it.is_spir());
    rename_targets(plan, |target| Some(spir(target)?.short_name()));
}

fn whole_archives(plan: &mut Recipe, _: &Original) {
    if let Some(link) = &plan.link
        && link.spelling == Spelling::Gnu
    {
        plan.whole = plan.archived;
    }
}

fn same_targets(plan: &mut Recipe, _: &Original) {
    let Some(link) = &plan.link else { return };
    let names_targets = |flag: &Flag| flag.targets().is_some();
    let last = link.flags.iter().rfind(|it| names_targets(it)).cloned();
    for set in plan.sets_mut() {
        set.remove(names_targets);
        set.flags.extend(last.clone());
    }
}

fn no_host_compiler(plan: &mut Recipe, _: &Original) {
    remove(plan.sets_mut(), |it| it.meaning() == Meaning::HostCompiler);
}

fn is_compression(flag: &Flag) -> bool {
    flag.sets(Setting::Compression)
}

fn no_compression(plan: &mut Recipe, _: &Original) {
    remove(plan.sets_mut(), is_compression);
}

/// The new model calls it unused at a compile step.
fn compression_at_link(plan: &mut Recipe, _: &Original) {
    remove(&mut plan.compiles, is_compression);
}

/// Gives the link the flags under which the first compile step finishes its device code.
fn link_as_compiled(plan: &mut Recipe) -> Option<&mut FlagSet> {
    let finishing = plan.compiles.iter().find(|it| it.finishes_device_code())?;
    plan.link = Some(finishing.clone());
    remove(plan.sets_mut(), |it| {
        it.sets(Setting::RelocatableDeviceCode)
    });
    plan.link.as_mut()
}

fn rdc_at_link(plan: &mut Recipe, _: &Original) {
    if plan.link.as_ref().is_some_and(|it| !it.is_device_link()) {
        link_as_compiled(plan);
    }
}

fn device_link_for_no_rdc(plan: &mut Recipe, _: &Original) {
    if plan.link.is_none()
        && let Some(link) = link_as_compiled(plan)
    {
        link.flags.push(Flag::switch("-fsycl-link"));
    }
}

/// The new model's `-fsycl-link` takes one target only.
fn no_device_link(plan: &mut Recipe, _: &Original) {
    if let Some(link) = plan.link.as_mut().filter(|link| link.targets().len() > 1) {
        link.remove(|flag| flag.sets(Setting::DeviceLink));
    }
}

fn separate_steps(plan: &mut Recipe, _: &Original) {
    if let Some(mut compile) = plan.link.clone().filter(|_| plan.link_has_source) {
        compile.remove(|it| it.sets(Setting::DeviceLink) || it.name == "-flink-huge-device-code");
        plan.compiles.insert(0, compile);
        plan.link_has_source = false;
    }
}

fn no_unaddressed_options(plan: &mut Recipe, _: &Original) {
    for set in plan.sets_mut() {
        let built: Vec<_> = set.targets().into_iter().map(str::to_owned).collect();
        let is_same = |a: &str, b: &str| match (Triple::parse(a), arch(a)) {
            (Some(triple), _) => Triple::parse(b) == Some(triple),
            (None, arch_of_a) => a == b || (arch_of_a.is_some() && arch_of_a == arch(b)),
        };
        let is_unbuilt =
            |addressee: &str| !built.is_empty() && !built.iter().any(|it| is_same(addressee, it));
        set.remove(|flag| flag.addressee().is_some_and(is_unbuilt));
    }
}

fn backend_options_at_link(plan: &mut Recipe, _: &Original) {
    remove(&mut plan.compiles, Flag::is_for_backend);
}

fn is_tuning(flag: &Flag) -> bool {
    matches!(
        flag.meaning(),
        Meaning::RegisterMode | Meaning::Switch(Switch::CompileFast | Switch::ExportSymbols, _)
    )
}

fn is_arithmetic_mode(flag: &Flag) -> bool {
    matches!(flag.meaning(), Meaning::Switch(..)) && !is_tuning(flag)
}

fn is_debugging(flag: &Flag) -> bool {
    let switch = flag.parsed().switch();
    flag.meaning() != Meaning::SampleProfile
        && matches!(switch, Some((Switch::Debug | Switch::NoOptimisation, true)))
}

fn no_tuning_at_compile(plan: &mut Recipe, _: &Original) {
    remove(&mut plan.compiles, is_tuning);
}

fn no_arithmetic_modes_at_compile(plan: &mut Recipe, _: &Original) {
    remove(&mut plan.compiles, is_arithmetic_mode);
}

fn translator_for_triple(plan: &mut Recipe, _: &Original) {
    for flag in plan.flags_mut() {
        if flag.meaning() == Meaning::Forward(Carrier::Translator)
            && flag.addressee().is_some_and(is_alias)
        {
            flag.rename(format!("-Xspirv-translator={GENERIC_GPU}"));
        }
    }
}

fn debug_implies_no_optimisation(plan: &mut Recipe, _: &Original) {
    for set in &mut plan.compiles {
        let is_level = |flag: &Flag| flag.meaning() == Meaning::Optimisation;
        let level = set.flags.iter().rfind(|it| is_level(it));
        let has_debug_information = set.flags.iter().any(|it| is_debugging(it) && !is_level(it));
        if level.is_some_and(is_debugging) && has_debug_information {
            set.remove(is_level);
        }
    }
}

fn debug_for_host(plan: &mut Recipe, _: &Original) {
    for flag in plan.compiles.iter_mut().flat_map(|set| &mut set.flags) {
        if is_debugging(flag) {
            // `-Xarch_host` takes one argument.
            let name = match flag.meaning() {
                Meaning::IntelDebug => "-g",
                _ => &flag.name,
            };
            *flag = Flag::valued("-Xarch_host", name);
        }
    }
}

/// Not `-g` or `-O0`, which would change how the host code is compiled.
fn implying_flags_at_compile(plan: &mut Recipe, _: &Original) {
    let link = plan.link.clone().unwrap_or_default().flags;
    for set in &mut plan.compiles {
        let missing = link.iter().filter(|it| !set.flags.contains(it)).cloned();
        let (tuning, others): (Vec<_>, Vec<_>) = missing.partition(is_tuning);
        set.flags
            .extend(others.into_iter().filter(is_arithmetic_mode));
        if !tuning.is_empty() {
            // The old model calls them unused there, which `-Werror` makes fatal.
            set.flags.push(Flag::switch("--start-no-unused-arguments"));
            set.flags.extend(tuning);
            set.flags.push(Flag::switch("--end-no-unused-arguments"));
        }
    }
}

/// The old model warns of `-Xs` at a compile step, and not of this.
fn quiet_name(set: &FlagSet) -> String {
    match set.targets().len() {
        0 | 1 => "-Xsycl-target-backend".to_owned(),
        _ => format!("-Xsycl-target-backend={GENERIC_GPU}"),
    }
}

fn quiet_at_compile(plan: &mut Recipe, _: &Original) {
    for set in plan.compiles.iter_mut().filter(|it| it.targets().len() < 2) {
        let name = quiet_name(set);
        for flag in set.flags.iter_mut().filter(|flag| flag.name == "-Xs") {
            flag.rename(name.clone());
        }
    }
}

fn device_at_compile(plan: &mut Recipe, _: &Original) {
    let device = |set: &FlagSet| {
        let flags = set.flags.iter().filter(|flag| flag.is_for_backend());
        let mut options = calls::options_of(flags).into_iter();
        options.rfind(|option| option.is("-device") && option.head.len() == 2)
    };
    let Some(wanted) = plan.link.as_ref().and_then(device) else {
        return;
    };
    for set in &mut plan.compiles {
        if device(set).is_none() && set.targets().into_iter().any(is_generic_gpu) {
            let value = calls::value(std::slice::from_ref(&wanted));
            set.flags.push(Flag::valued(quiet_name(set), value));
        }
    }
}
