//! A source's fault in words. An audit judges made-up sources, and words them again for the real files.

use crate::source_fault::{Loss, Omission, SourceFault};
use crate::{Detail, Device, Finding, Repair, Rule};

impl SourceFault {
    /// `name` is the file, as a sentence has it.
    pub fn finding(self, name: &str) -> Finding {
        let finding = match &self.loss {
            Loss::NotCompiled { devices, has_jit } => {
                let (devices, fate) = (
                    Device::list_in_words(devices),
                    if *has_jit {
                        "are not AOT-compiled"
                    } else {
                        "cannot run"
                    },
                );
                Finding::warning(
                    Rule::NoReadyCode,
                    format!(
                        "{name} is not compiled for {devices}, so any kernels of it {fate} there"
                    ),
                )
                .with_fix("give its compile step the `-fsycl-targets=` of the link")
            }
            Loss::LeftOut {
                targets,
                is_all,
                why,
            } => {
                const UNLISTED: &str = "the link does not list that target";
                let add = format!("add `{targets}` to the link's `-fsycl-targets=`");
                let repair = match why {
                    Omission::Unlisted { .. } => Some(Repair::LinkAllTargets),
                    Omission::ExactName => Some(Repair::NameLibraries),
                    Omission::Archived | Omission::SpirvInArchive => None,
                };
                let (why, fix) = match why {
                    Omission::Archived => (
                        "the new offload model takes an archive's code only for the targets of the link's objects",
                        format!(
                            "link {name} between `-Wl,--whole-archive` and `-Wl,--no-whole-archive`"
                        ),
                    ),
                    Omission::SpirvInArchive => (
                        "a link finds no kernels in a static library of `-fsycl-device-obj=spirv`",
                        "compile it without that flag".to_owned(),
                    ),
                    Omission::ExactName => (
                        "this release does not look into an archive that is given as `-l:libNAME.a`",
                        "write `-lNAME` or the archive's path, or use oneAPI 2025.2 or later"
                            .to_owned(),
                    ),
                    Omission::Unlisted { needs_device: true } => (
                        UNLISTED,
                        add + ", with `-Xsycl-target-backend=spir64_gen '-device NAME'`",
                    ),
                    Omission::Unlisted { .. } => (UNLISTED, add),
                };
                let message = match is_all {
                    true => format!(
                        "it links without the device code of {name}, which is for `{targets}`: {why}"
                    ),
                    false => format!("it links without the `{targets}` code of {name}: {why}"),
                };
                Finding::error(Rule::CodeLeftOut, message)
                    .warning_if(!is_all)
                    .about(targets)
                    .repaired_by(repair)
                    .with_fix(fix)
            }
        };
        finding.with(Detail::Source(Box::new(self)))
    }
}
