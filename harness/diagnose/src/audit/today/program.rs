//! A built output against what its flags should have made.

use std::path::Path;

use fwdcheck_core::Triple;
use fwdcheck_core::program::{Image, Kernel, Program};
use fwdcheck_rules::{Change, ChangeKind, Device, Finding, Received, Rule, changes};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DeviceCode {
    pub device: Device,
    pub options: Vec<String>,
}

impl DeviceCode {
    pub(super) fn of(program: &Program) -> Vec<Self> {
        if !program.builds() {
            return Vec::new();
        }
        let code = |it: Received| Self {
            device: it.device,
            options: it.options,
        };
        Received::all(program).into_iter().map(code).collect()
    }
}

const FIX: &str = "build it again; if that changes nothing, a wrapper or a configuration file adds flags, and `--toolchain` with the real compiler sees them";

pub fn differences(path: &Path, meant: &[&Program]) -> Vec<Finding> {
    let binary = match fwdcheck_binary::read(path) {
        Ok(binary) => binary,
        Err(error) => {
            let message = format!("the built file is not judged: {error}");
            return vec![Finding::warning(Rule::NotJudged, message)];
        }
    };
    let has_kernels = |it: &Image| it.linked && !it.kernels.is_empty();
    if !binary.images.iter().any(has_kernels) {
        let message = "the built file holds no kernel, though it is compiled for a device";
        let fix = "if its sources have kernels, see that its link takes their device code";
        return vec![Finding::warning(Rule::ProgramDiffers, message).with_fix(fix)];
    }
    let mut builds = binary.images.iter().flat_map(|it| &it.builds);
    let names_gpus = builds.all(|it| it.ip.is_some());
    // Which kernel comes from which source is not known, so all count as one.
    let as_one_kernel = |images: &mut dyn Iterator<Item = &Image>| {
        let counts =
            |it: &&Image| has_kernels(it) && (names_gpus || it.target != Triple::Gpu.into());
        let mut images = Vec::from_iter(images.filter(counts).map(|it| Image {
            kernels: vec![Kernel::new("")],
            arch: None,
            ..it.clone()
        }));
        images.dedup();
        Program::of(images).as_in_file()
    };
    let meant = as_one_kernel(&mut meant.iter().flat_map(|it| &it.images));
    let held = as_one_kernel(&mut binary.images.iter());
    let advise = |change: Change| {
        let name = change.device.as_ref()?.in_words();
        let text = change.option.as_deref().unwrap_or_default();
        let (what, is_mild) = match change.kind {
            ChangeKind::DeviceLost => (format!("has no code for {name}"), false),
            ChangeKind::DeviceGained => (format!("has code for {name}"), true),
            ChangeKind::OptionLost => (format!("lacks `{text}` for {name}"), false),
            ChangeKind::OptionGained => (format!("has `{text}` for {name}"), true),
            _ => return None,
        };
        let message = format!("against its flags, the built file {what}");
        let finding = Finding::error(Rule::ProgramDiffers, message).with_fix(FIX);
        Some(Finding {
            option: change.option,
            ..finding.warning_if(is_mild).on(change.device)
        })
    };
    let changes = changes(&meant, &held);
    changes.into_iter().filter_map(advise).collect()
}
