//! Damage to the calls of ocloc and opencl-aot and to JIT images, in either offload model.

// `Damage` gives every function the same signature.
#![allow(clippy::ptr_arg)]

use fwdcheck_core::words::copy;
use fwdcheck_core::{Arg, Job, TEMP_FILE, Tool, words};

use super::edit::{cut_at, replace_in_each};

const AUTO_GRF: &str = "-ze-intel-enable-auto-large-GRF-mode";

/// Where the values of `option` stand.
fn values_of(args: &[Arg], option: &str) -> Vec<usize> {
    (1..args.len())
        .filter(|&at| args[at - 1] == option)
        .collect()
}

fn edit_values(args: &mut [Arg], option: &str, edit: impl Fn(&mut Arg)) {
    for at in values_of(args, option) {
        edit(&mut args[at]);
    }
}

/// Removes the options whose values stand at `places`, which ascend.
fn remove_options(args: &mut Vec<Arg>, places: &[usize]) {
    for &at in places.iter().rev() {
        args.drain(at - 1..=at);
    }
}

/// Each `-options` with its value.
fn options_of(args: &[Arg]) -> Vec<Arg> {
    let places = values_of(args, "-options").into_iter();
    places.flat_map(|at| args[at - 1..=at].to_vec()).collect()
}

fn gpu_calls(jobs: &[Job]) -> Vec<usize> {
    (0..jobs.len())
        .filter(|&at| jobs[at].tool == Tool::Ocloc)
        .collect()
}

pub fn keep_first_device(args: &mut Vec<Arg>) {
    if let [_, later @ ..] = &values_of(args, "-device")[..] {
        remove_options(args, later);
    }
}

pub fn cut_device_list(args: &mut Vec<Arg>) {
    edit_values(args, "-device", |devices| cut_at(devices, ','));
}

pub fn respell_ip_version(args: &mut Vec<Arg>) {
    edit_values(args, "-device", |devices| {
        *devices = devices.replace('.', "_").into()
    });
}

pub fn swap_devices(jobs: &mut Vec<Job>) {
    let [first, second, ..] = gpu_calls(jobs)[..] else {
        return;
    };
    let device = |call: usize| values_of(&jobs[call].args, "-device").pop();
    if let (Some(in_first), Some(in_second)) = (device(first), device(second)) {
        let (before, after) = jobs.split_at_mut(second);
        std::mem::swap(
            &mut before[first].args[in_first],
            &mut after[0].args[in_second],
        );
    }
}

pub fn share_first_options(jobs: &mut Vec<Job>) {
    if let [first, others @ ..] = &gpu_calls(jobs)[..] {
        let options = options_of(&jobs[*first].args);
        for &other in others {
            jobs[other].args.extend_from_slice(&options);
        }
    }
}

pub fn skip_last_gpu(jobs: &mut Vec<Job>) {
    if let [_, .., last] = gpu_calls(jobs)[..] {
        jobs.remove(last);
    }
}

pub fn repeat_first_gpu(jobs: &mut Vec<Job>) {
    if let [first, ..] = gpu_calls(jobs)[..] {
        jobs.insert(first, jobs[first].clone());
    }
}

pub fn split_options_value(args: &mut Vec<Arg>) {
    for at in values_of(args, "-options").into_iter().rev() {
        let parts: Vec<_> = words::split_spaces(&args[at]).map(copy).collect();
        args.splice(at..=at, parts);
    }
}

pub fn cut_options_value(args: &mut Vec<Arg>) {
    edit_values(args, "-options", |value| cut_at(value, ','));
}

pub fn requote_options_value(args: &mut Vec<Arg>) {
    edit_values(args, "-options", |value| {
        *value = words::join_gnu(&[&value]).into()
    });
}

pub fn keep_last_options(args: &mut Vec<Arg>) {
    if let [earlier @ .., _] = &values_of(args, "-options")[..] {
        remove_options(args, earlier);
    }
}

pub fn repeat_options(args: &mut Vec<Arg>) {
    args.extend(options_of(args));
}

pub fn rename_internal_options(args: &mut Vec<Arg>) {
    replace_in_each(args, "-internal_options", "-options");
}

pub fn drop_pvc_default(args: &mut Vec<Arg>) {
    let is_default = |words: &[Arg]| words[0] == "-device_options" && words[2] == AUTO_GRF;
    while let Some(at) = args.windows(3).position(is_default) {
        args.drain(at..at + 3);
    }
}

pub fn spread_pvc_default(args: &mut Vec<Arg>) {
    if !args.iter().any(|arg| arg == "-device_options") {
        args.extend(["-options", AUTO_GRF].map(copy));
    }
}

pub fn drop_cpu_options(args: &mut Vec<Arg>) {
    let is_own = |arg: &Arg| ["-o", "--device=cpu"].contains(&&**arg);
    args.retain(|arg| is_own(arg) || arg.ends_with(TEMP_FILE) || arg.starts_with("--bo="));
}

pub fn drop_cpu_implied_options(args: &mut Vec<Arg>) {
    args.retain(|arg| !arg.starts_with("--bo="));
}

pub fn leak_to_cpu(jobs: &mut Vec<Job>) {
    let calls = gpu_calls(jobs).into_iter();
    let options: Vec<_> = calls
        .flat_map(|call| options_of(&jobs[call].args))
        .collect();
    for job in jobs.iter_mut().filter(|job| job.tool == Tool::OpenclAot) {
        job.args.extend_from_slice(&options);
    }
}

pub fn drop_jit_link_options(args: &mut Vec<Arg>) {
    args.retain(|arg| !arg.starts_with("-link-opts="));
}

pub fn swap_jit_options(args: &mut Vec<Arg>) {
    for arg in args {
        match arg.split_once('=') {
            Some(("-compile-opts", options)) => *arg = format!("-link-opts={options}").into(),
            Some(("-link-opts", options)) => *arg = format!("-compile-opts={options}").into(),
            _ => {}
        }
    }
}

pub fn cut_jit_compile_options(args: &mut Vec<Arg>) {
    for arg in args
        .iter_mut()
        .filter(|arg| arg.starts_with("-compile-opts="))
    {
        cut_at(arg, ' ');
    }
}
