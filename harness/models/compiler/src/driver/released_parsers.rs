//! The released drivers' own readings of `-device`. Each is behind a quirk, and each differs from
//! ocloc's reading; the reference has the one parser in [`crate::backend::selection`] instead.

use fwdcheck_core::flags::{Carrier, Flag};
use fwdcheck_core::words::Word;
use fwdcheck_core::{OffloadModel, Quirk, Triple};

use crate::backend::libraries::Flavour;
use crate::driver::forwarded::Forwarded;
use crate::driver::target::Target;
use crate::driver::{Driver, DriverError};

/// `getDeviceArg`: the word after the first `-device`, in the same unparsed value and one space on.
fn first_device<'a>(values: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let device = values.into_iter().find_map(|value| {
        let mut words = value.split(' ');
        words.find(|word| *word == "-device").map(|_| words.next())
    });
    device.flatten().filter(|device| !device.is_empty())
}

/// `checkPVCDevice`: the name that `-device_options` gets for one item of a list, if it is PVC.
fn pvc_name(item: &str) -> Option<&str> {
    if item.is_empty() || matches!(c_integer(item), Some(0x0BD0 | 0x0BD5..=0x0BDB)) {
        return Some("pvc");
    }
    let is_name = ["pvc", "pvc-sdv"]
        .iter()
        .any(|name| name.eq_ignore_ascii_case(item));
    let is_version = ["12.60.1", "12.60.7"]
        .iter()
        .any(|version| version.starts_with(item));
    (is_name || is_version).then_some(item)
}

fn c_integer(text: &str) -> Option<u32> {
    let (digits, radix) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => (digits, 16),
        None if text.starts_with('0') => (text, 8),
        None => (text, 10),
    };
    u32::from_str_radix(digits, radix).ok()
}

impl<'a> Driver<'a> {
    /// The values that name no target: `-Xs` first. Looking at them claims them.
    fn untargeted_values(&self) -> impl Iterator<Item = &'a str> {
        let flags = || self.flags(Carrier::Xs).chain(self.flags(Carrier::Backend));
        let is_bare = |flag: &&Forwarded<'a>| flag.addressee.is_none();
        flags().filter(is_bare).for_each(Forwarded::claim);
        flags().filter(is_bare).map(|flag| flag.value)
    }

    fn values_for(&self, is_meant: impl Fn(&'a str) -> bool) -> impl Iterator<Item = &'a str> {
        let targeted = self
            .flags(Carrier::Backend)
            .filter(move |flag| flag.addressee.is_some_and(&is_meant));
        self.untargeted_values()
            .chain(targeted.map(|flag| flag.value))
    }

    /// `hasPVCDevice`, which decides PVC's register default.
    pub(crate) fn pvc_in_first_device(&self, target: &Target<'a>) -> Option<&'a str> {
        let is_plain = |name| {
            Target::named(name, self.quirks)
                .is_some_and(|named| named.arch.is_none() && named.triple == target.triple)
        };
        first_device(self.values_for(is_plain))?
            .split(',')
            .find_map(pvc_name)
    }

    /// The old model's test for a `-device` beside an `intel_gpu_*` target, by a value's start.
    pub(crate) fn refuse_device_prefix(&self, target: &Target<'a>) -> Result<(), DriverError> {
        let Some(gpu) = target.intel_gpu() else {
            return Ok(());
        };
        let is_refused = |value: &str| match value.strip_prefix("-device") {
            Some(rest) if rest.starts_with('_') => self.quirks.has(Quirk::DeviceOptionsRefused),
            Some(_) => self.quirks.has(Quirk::AliasTakesDevice),
            None => false,
        };
        if self
            .values_for(|name| name.starts_with("intel_gpu"))
            .any(is_refused)
        {
            return Err(DriverError::DeviceForAlias(gpu.name.to_owned()));
        }
        Ok(())
    }

    /// `addSYCLDeviceSanitizerLibs`. It runs at every link, with a sanitizer or without.
    pub(crate) fn sanitizer_flavour_from_first_device(&self) -> Flavour {
        let mut listed = self.options.listed_targets();
        let (Some(only), None) = (listed.next(), listed.next()) else {
            return Flavour::Generic;
        };
        if only.starts_with("spir64_x86_64") {
            Flavour::Cpu
        } else if only == "intel_gpu_pvc" {
            Flavour::Pvc
        } else if only.starts_with("intel_gpu_dg2") {
            Flavour::Dg2
        } else if only.starts_with("spir64_gen") {
            self.flags(Carrier::Backend).for_each(Forwarded::claim);
            let last = self
                .flags(Carrier::Backend)
                .filter_map(|flag| Some((flag.addressee?, flag.value)))
                .last();
            let last = last.filter(|(addressee, _)| addressee.starts_with("spir64_gen"));
            match first_device(self.untargeted_values().chain(last.map(|(_, value)| value))) {
                Some("dg2") => Flavour::Dg2,
                Some(device) if !device.contains(',') && pvc_name(device).is_some() => Flavour::Pvc,
                _ => Flavour::Generic,
            }
        } else {
            Flavour::Generic
        }
    }

    /// `selectBfloatLibs`: one answer for all GPUs, from the joined text of their options.
    pub(crate) fn bfloat16_is_native_by_text(
        &self,
        target: &Target<'a>,
    ) -> Result<bool, DriverError> {
        let text = self.backend_tokens(&target.with_arch(None))?.join(" ");
        let items = text
            .split_once("-device ")
            .map(|(_, rest)| rest.split_terminator(','));
        let all_start_with = |prefixes: &[&str]| {
            items.clone().map(|mut items| {
                items.all(|item| prefixes.iter().any(|prefix| item.starts_with(prefix)))
            })
        };
        let mut listed = self.options.listed_targets();
        if self.quirks.has(Quirk::NativeBfloat16UpToPvc) {
            return Ok(
                listed.eq(["intel_gpu_pvc"]) || all_start_with(&["pvc", "ats"]) == Some(true)
            );
        }
        const NATIVE: [&str; 8] = [
            "pvc", "acm_g10", "acm_g11", "acm_g12", "dg2_g10", "dg2_g11", "bmg_g21", "lnl_m",
        ];
        let is_newest = self.quirks.has(Quirk::NewestTargets);
        let prefixes = [
            "pvc", "ats", "dg2", "bmg", "lnl", "acm", "ptl", "wcl", "cri", "nvl",
        ];
        let by_device = all_start_with(if is_newest { &prefixes } else { &prefixes[..5] });
        let qualifies = |name: &'a str| match Target::named(name, self.quirks) {
            Some(Target {
                arch: None, triple, ..
            }) => triple.is_jit() || (triple.is_spir_aot() && by_device.is_some()),
            Some(named) if is_newest => {
                named.triple == Triple::Gpu
                    && named.arch_name().is_some_and(|arch| {
                        arch != "pvc_vg"
                            && arch != "bmg_g31"
                            && prefixes.iter().any(|prefix| arch.starts_with(prefix))
                    })
            }
            _ => name
                .strip_prefix("intel_gpu_")
                .is_some_and(|it| NATIVE.contains(&it)),
        };
        Ok(by_device != Some(false) && listed.all(qualifies))
    }

    /// `getOffloadArchs` parses each value as a clang option, in search of `--offload-arch`, and uses
    /// the result without checking that there is one.
    pub(crate) fn crash_on_option_as_value(
        &self,
        targets: &[Target<'a>],
    ) -> Result<(), DriverError> {
        let is_parsed = |flag: &Forwarded<'a>| {
            let named = flag
                .addressee
                .map(|_| flag.named.as_ref().map(|named| named.triple_name));
            targets.iter().any(|target| {
                target.triple != Triple::Gpu
                    && named.is_none_or(|name| name == Some(target.triple_name))
            })
        };
        let mut flags = self.flags(Carrier::Backend);
        let is_searched =
            self.line.model == OffloadModel::New || !self.quirks.has(Quirk::OldModelSeeksNoArch);
        if self.quirks.has(Quirk::OptionValueCrashes)
            && is_searched
            && flags.any(|flag| {
                Flag::alone(flag.value).is_some_and(|it| it.lacks_value()) && is_parsed(flag)
            })
        {
            return Err(DriverError::Crash);
        }
        Ok(())
    }

    /// `getOffloadArchs`: the token after the last `-device`, even one that is another option's value.
    pub(crate) fn device_to_bind(
        &self,
        target: &Target<'a>,
    ) -> Result<Option<Word<'a>>, DriverError> {
        let mut tokens = self.backend_tokens(&target.with_arch(None))?;
        let position = tokens.windows(2).rposition(|pair| pair[0] == "-device");
        Ok(position.map(|position| tokens.swap_remove(position + 1)))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(&["-device pvc -device dg1"], Some("pvc"))]
    #[case(&["-options -DA", "-device a,b"], Some("a,b"))]
    #[case(&["-device", "pvc"], None)]
    #[case(&["-device  pvc", "-device pvc"], None)]
    fn the_first_device_needs_one_space(#[case] values: &[&str], #[case] device: Option<&str>) {
        assert_eq!(first_device(values.iter().copied()), device);
    }

    #[rstest]
    #[case("PVC", Some("PVC"))]
    #[case("12.60", Some("12.60"))]
    #[case("0x0BD5", Some("pvc"))]
    #[case("3029", Some("pvc"))]
    #[case("12.60.3", None)]
    #[case("pvc-vg", None)]
    fn pvc_is_known_in_a_few_spellings(#[case] item: &str, #[case] name: Option<&str>) {
        assert_eq!(pvc_name(item), name);
    }
}
