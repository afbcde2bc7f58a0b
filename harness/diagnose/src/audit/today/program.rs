//! A built output against what its flags should have made.

use std::path::Path;

use fwdcheck_core::Triple;
use fwdcheck_core::devices::IpVersion;
use fwdcheck_rules::{ChangeKind, Delivery, Device, Received};
use fwdcheck_toolchain::advice::{Advice, Topic};
use serde::Serialize;

use crate::inspect::{Coverage, Receiver, Stage};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DeviceCode {
    pub device: Device,
    pub options: Vec<String>,
}

const FIX: &str = "build it again; if that changes nothing, a wrapper or a configuration file adds flags, and `--toolchain` with the real compiler sees them";

pub fn differences(path: &Path, expected: &[DeviceCode]) -> Vec<Advice> {
    let binary = match fwdcheck_binary::read(path) {
        Ok(binary) => binary,
        Err(error) => {
            return vec![Advice::warning(
                Topic::NotJudged,
                format!("the built file is not judged: {error}"),
            )];
        }
    };
    let mut rows = Coverage::of(&binary.images).rows;
    rows.retain(|row| row.stage != Stage::Unlinked && !row.kernels.is_empty());
    if rows.is_empty() {
        let message = "the built file holds no kernel, though it is compiled for a device";
        let fix = "if its sources have kernels, see that its link takes their device code";
        return vec![Advice::warning(Topic::ProgramDiffers, message).with_fix(fix)];
    }
    let names_gpus = rows.iter().all(|row| row.receiver != Receiver::UnnamedGpu);
    let held = rows
        .iter()
        .filter_map(|row| Some(Received::of_image(row.receiver.device()?, row.options, "")));
    let meant = expected.iter().map(|code| {
        // A binary records neither ocloc's own settings nor any option of the CPU backend.
        let is_recorded = |option: &&str| {
            let name = option.split(' ').next().unwrap_or(option);
            code.device.triple() != Triple::Cpu
                && fwdcheck_ocloc::arity(Default::default(), name).is_none()
        };
        let options: Vec<_> = code
            .options
            .iter()
            .map(String::as_str)
            .filter(is_recorded)
            .collect();
        let usual = code
            .device
            .to_string()
            .parse()
            .map(IpVersion::usual)
            .map(Device::from);
        Received::of_image(
            usual.unwrap_or_else(|_| code.device.clone()),
            &options.join(" "),
            "",
        )
    });
    let [meant, held] = [Vec::from_iter(meant), Vec::from_iter(held)].map(|mut received| {
        received.retain(|it| names_gpus || it.device.triple() != Triple::Gpu);
        Delivery {
            received,
            failures: Vec::new(),
        }
    });
    let advise = |change: fwdcheck_rules::Change| {
        let (device, option) = (change.device?.in_words(), change.option.unwrap_or_default());
        let differs = |what: String| format!("against its flags, the built file {what}");
        Some(match change.kind {
            ChangeKind::DeviceLost => Advice::error(
                Topic::ProgramDiffers,
                differs(format!("has no code for {device}")),
            ),
            ChangeKind::DeviceGained => Advice::warning(
                Topic::ProgramDiffers,
                differs(format!("has code for {device}")),
            ),
            ChangeKind::OptionLost => Advice::error(
                Topic::ProgramDiffers,
                differs(format!("lacks `{option}` for {device}")),
            ),
            ChangeKind::OptionGained => Advice::warning(
                Topic::ProgramDiffers,
                differs(format!("has `{option}` for {device}")),
            ),
            _ => return None,
        })
    };
    meant
        .changes_to(&held)
        .into_iter()
        .filter_map(|it| {
            Some(Advice {
                option: it.option.clone(),
                device: it.device.clone(),
                ..advise(it)?
            })
        })
        .map(|it| it.with_fix(FIX))
        .collect()
}
