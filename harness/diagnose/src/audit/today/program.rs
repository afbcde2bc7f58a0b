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
        let received = Received::all(program)
            .into_iter()
            .filter(|_| program.builds());
        received
            .map(|it| Self {
                device: it.device,
                options: it.options,
            })
            .collect()
    }
}

const FIX: &str = "build it again; if that changes nothing, a wrapper or a configuration file adds flags, and `--toolchain` with the real compiler sees them";

pub fn differences(path: &Path, meant: &[&Program]) -> Vec<Finding> {
    let binary = match fwdcheck_binary::read(path) {
        Ok(binary) => binary,
        Err(error) => {
            return vec![Finding::warning(
                Rule::NotJudged,
                format!("the built file is not judged: {error}"),
            )];
        }
    };
    if !binary
        .images
        .iter()
        .any(|it| it.linked && !it.kernels.is_empty())
    {
        let message = "the built file holds no kernel, though it is compiled for a device";
        let fix = "if its sources have kernels, see that its link takes their device code";
        return vec![Finding::warning(Rule::ProgramDiffers, message).with_fix(fix)];
    }
    let names_gpus = binary
        .images
        .iter()
        .flat_map(|it| &it.builds)
        .all(|it| it.ip.is_some());
    // Which kernel comes from which source is not known, so all count as one.
    let as_one_kernel = |images: &mut dyn Iterator<Item = &Image>| {
        let counts = |it: &&Image| {
            it.linked && !it.kernels.is_empty() && (names_gpus || it.target != Triple::Gpu.into())
        };
        let mut images = Vec::from_iter(images.filter(counts).map(|it| Image {
            kernels: vec![Kernel::new("")],
            arch: None,
            ..it.clone()
        }));
        images.dedup();
        Program {
            images,
            ..Program::default()
        }
        .as_in_file()
    };
    let (meant, held) = (
        as_one_kernel(&mut meant.iter().flat_map(|it| &it.images)),
        as_one_kernel(&mut binary.images.iter()),
    );
    let advise = |Change {
                      kind,
                      device,
                      option,
                      ..
                  }: Change| {
        let (name, text) = (
            device.as_ref()?.in_words(),
            option.as_deref().unwrap_or_default(),
        );
        let (what, is_mild) = match kind {
            ChangeKind::DeviceLost => (format!("has no code for {name}"), false),
            ChangeKind::DeviceGained => (format!("has code for {name}"), true),
            ChangeKind::OptionLost => (format!("lacks `{text}` for {name}"), false),
            ChangeKind::OptionGained => (format!("has `{text}` for {name}"), true),
            _ => return None,
        };
        let finding = Finding::error(
            Rule::ProgramDiffers,
            format!("against its flags, the built file {what}"),
        );
        Some(Finding {
            option,
            ..finding.warning_if(is_mild).on(device).with_fix(FIX)
        })
    };
    changes(&meant, &held)
        .into_iter()
        .filter_map(advise)
        .collect()
}
