//! Damage on the way to a backend: images, the wrapper's command line, libraries and post-link.

// `Damage` gives every function the same signature.
#![allow(clippy::ptr_arg)]

use fwdcheck_core::dialect::IMPLIED_OPTION;
use fwdcheck_core::{Arg, Job, TEMP_FILE, Tool};

use super::edit::replace_in_each;

/// Keeps the `key=value` fields of each image that `keep` accepts, given the field before it.
fn retain_image_fields(args: &mut [Arg], keep: impl Fn(&str, &str) -> bool) {
    for image in args.iter_mut().filter(|arg| arg.starts_with("--image=")) {
        let mut previous_key = "";
        let fields = image.split(',').filter(|field| {
            let key = field.split('=').next().unwrap_or_default();
            keep(key, std::mem::replace(&mut previous_key, key))
        });
        *image = fields.collect::<Vec<_>>().join(",").into();
    }
}

pub fn drop_compile_opts(args: &mut Vec<Arg>) {
    retain_image_fields(args, |key, _| key != "compile-opts");
}

pub fn drop_link_opts(args: &mut Vec<Arg>) {
    retain_image_fields(args, |key, _| key != "link-opts");
}

pub fn drop_implied_opts(args: &mut Vec<Arg>) {
    retain_image_fields(args, |key, _| key != "implied-opts");
}

pub fn unescape_commas(args: &mut Vec<Arg>) {
    retain_image_fields(args, |key, previous_key| key != previous_key);
}

pub fn drop_quotes(args: &mut Vec<Arg>) {
    replace_in_each(args, "\"", "");
}

pub fn drop_device_linker(args: &mut Vec<Arg>) {
    args.retain(|arg| !arg.starts_with("--device-linker="));
}

pub fn drop_architecture(args: &mut Vec<Arg>) {
    for arg in args.iter_mut().filter(|arg| arg.starts_with("--device-")) {
        if let [flag, key, token] = arg.splitn(3, '=').collect::<Vec<_>>()[..]
            && let Some((triple, _)) = key.split_once('/')
        {
            *arg = format!("{flag}={triple}={token}").into();
        }
    }
}

pub fn drop_implied_options(args: &mut Vec<Arg>) {
    args.retain(|arg| !arg.starts_with(IMPLIED_OPTION));
}

pub fn link_native_bfloat16(args: &mut Vec<Arg>) {
    replace_in_each(args, "-fallback-bfloat16", "-native-bfloat16");
}

pub fn swap_sanitizer_library(args: &mut Vec<Arg>) {
    replace_in_each(args, "-asan-pvc", "-asan-dg2");
}

fn edit_post_link_targets(args: &mut [Arg], edit: impl Fn(&str) -> &str) {
    for output in args.iter_mut().filter(|arg| arg.starts_with("intel_gpu_")) {
        *output = format!("{},{TEMP_FILE}", edit(output)).into();
    }
}

pub fn post_link_for_pvc(args: &mut Vec<Arg>) {
    edit_post_link_targets(args, |_| "intel_gpu_pvc");
}

pub fn post_link_for_first(args: &mut Vec<Arg>) {
    edit_post_link_targets(args, |targets| targets.split(',').next().unwrap_or(targets));
}

pub fn drop_translator_options(args: &mut Vec<Arg>) {
    let job = Job::new(Tool::LlvmSpirv, args.clone());
    args.retain(|arg| !job.translator_options().any(|option| option == arg));
}
