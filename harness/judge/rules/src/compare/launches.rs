//! How a kernel's fate on each GPU differs.

use fwdcheck_core::program::{KernelGroup, Program};
use fwdcheck_runtime::{Gpu, Launch, Outcome, Reason};

use super::change::{Change, ChangeKind};
use crate::{Device, runs};

/// `told` are the changes of the same kernels' images, which need no repeating.
pub fn changes(
    sides: [(&Program, &KernelGroup); 2],
    wanted: &[&'static Gpu],
    told: &[Change],
) -> Vec<Change> {
    let (mut changes, mut others) = (Vec::new(), Vec::new());
    for gpu in Gpu::all() {
        let [before, after] = sides.map(|(program, group)| Launch::of(program, group, gpu));
        let (now, was) = (after.outcome(), before.outcome());
        if before.reason == after.reason || [was, now].contains(&Outcome::NotJudged) {
            continue;
        }
        let device = Device::from(gpu.ip);
        let is_told = told.iter().any(|it| {
            matches!(it.kind, ChangeKind::DeviceLost | ChangeKind::DeviceGained)
                && it.device.as_ref() == Some(&device)
        });
        let is_built = sides
            .iter()
            .any(|(_, group)| runs::own_image(group, gpu).is_some());
        let kind = match now {
            _ if is_told => continue,
            Outcome::Fails if was == Outcome::Fails => continue,
            Outcome::Fails if !is_built && !wanted.contains(&gpu) => {
                others.push(after);
                continue;
            }
            Outcome::Fails => ChangeKind::GpuFails,
            _ if !is_built && !wanted.contains(&gpu) => continue,
            _ if now > was || (is_built && before.reason == Reason::OwnCode) => {
                ChangeKind::GpuCompiles
            }
            _ if now == Outcome::Compiles
                && was == now
                && !is_built
                && before.options() != after.options() =>
            {
                ChangeKind::GpuCompiles
            }
            _ if is_built && (now < was || after.reason == Reason::OwnCode) => {
                ChangeKind::GpuMended
            }
            _ => continue,
        };
        let (fate, earlier) = (runs::fate(&after), runs::fate_before(was));
        let message = match kind {
            ChangeKind::GpuMended => format!("{gpu} now {fate}; before, it {earlier}"),
            _ if was == now => format!(
                "{gpu} still {}, but now {}",
                runs::outcome_in_words(was),
                runs::why(&after)
            ),
            _ => format!("{gpu} {earlier} before, and now {fate}"),
        };
        changes.push(Change::new(kind, Some(&device), message));
    }
    // An image that is gone has said why they fail.
    if let Some(first) = others
        .first()
        .filter(|_| told.iter().all(|it| it.kind != ChangeKind::DeviceLost))
    {
        let gpus = Vec::from_iter(others.iter().map(|it| it.gpu));
        let message = format!(
            "{} ran it before; now {} {}",
            runs::cards_in_words(&gpus),
            if gpus.len() == 1 { "it" } else { "each" },
            runs::fate(first)
        );
        changes.push(Change {
            gpus: gpus.iter().map(|it| it.ip.into()).collect(),
            ..Change::new(ChangeKind::GpuFails, None, message)
        });
    }
    changes
}
