//! The new model's images: which there are, in what order, and what each one says.

use fwdcheck_core::devices::targets::{Arch, Wave};
use fwdcheck_core::flags::Carrier;
use fwdcheck_core::words::{items, join_gnu, pieces};
use fwdcheck_core::{Quirk, TEMP_FILE, Triple};

use crate::backend::GENERIC_ARCH;
use crate::driver::routing::Recipient;
use crate::driver::target::{BoundArch, Target, distinct};
use crate::driver::{Driver, DriverError};

impl<'a> Driver<'a> {
    /// One target per image, those of one triple together.
    pub(crate) fn image_targets(
        &self,
        requested: &[Target<'a>],
    ) -> Result<Vec<Target<'a>>, DriverError> {
        self.claim_while_binding(requested)?;
        let mut images = Vec::with_capacity(requested.len());
        for triple in self.triples(requested) {
            let of_triple = requested
                .iter()
                .filter(|target| target.triple_name == triple.triple_name);
            let mut arches: Vec<_> = of_triple.cloned().collect();
            if self.quirks.has(Quirk::VendorArchOnEveryTriple) {
                add_vendor_arches(&triple, requested, &mut arches);
            }
            if triple.triple == Triple::Gpu {
                self.apply_gpu_quirks(&triple, &mut arches)?;
            }
            images.append(&mut self.in_image_order(arches));
        }
        Ok(images)
    }

    /// The distinct triples, without arches, in the order of their images.
    pub(crate) fn triples(&self, requested: &[Target<'a>]) -> Vec<Target<'a>> {
        let mut triples = Vec::from_iter(requested.iter().map(|it| it.with_arch(None)));
        if self.quirks.has(Quirk::TargetsSortedByName) {
            let is_listed = !self.options.target_lists.is_empty();
            triples.sort_by_key(|it| if is_listed { it.typed } else { it.triple_name });
        } else if self.quirks.has(Quirk::TargetsSortedByKind) {
            let order = [Triple::Amd, Triple::Gpu, Triple::Cpu, Triple::Nvidia];
            triples.sort_by_key(|target| {
                let kind = order.iter().position(|triple| *triple == target.triple);
                let is_usual = target.triple_name == target.triple.full_name();
                (kind.unwrap_or(order.len()), is_usual)
            });
        }
        distinct(triples)
    }

    fn in_image_order(&self, mut arches: Vec<Target<'a>>) -> Vec<Target<'a>> {
        if !self.quirks.has(Quirk::TargetsSortedByName) {
            if self.quirks.has(Quirk::TargetsSortedByKind) {
                arches.sort_by(|a, b| a.arch_name().cmp(&b.arch_name()));
            }
            return distinct(arches);
        }
        // An `--offload-arch` or `-device` name is resolved only now, so two aliases give two images.
        fn name<'t>(target: &'t Target<'_>) -> Option<&'t str> {
            if Arch::named(target.typed).is_some() {
                Some(target.typed)
            } else {
                target.arch_name()
            }
        }
        arches.sort_by(|a, b| name(a).cmp(&name(b)));
        arches.dedup_by(|a, b| name(a) == name(b));
        for target in &mut arches {
            if let Some(BoundArch::Typed(text)) = &target.arch
                && let Some(arch @ Arch::IntelGpu(_)) = self
                    .arch_named(text)
                    .filter(|_| target.triple == Triple::Gpu)
            {
                target.arch = Some(BoundArch::Typed(arch.name().into()));
            }
        }
        arches
    }

    fn binds_device(&self, has_plain_target: bool) -> bool {
        if self.quirks.has(Quirk::DeviceBindsBesideAliases) {
            self.flags(Carrier::Backend).next().is_some()
        } else {
            has_plain_target && self.quirks.has(Quirk::DeviceBindsArch)
        }
    }

    /// The search for an arch to bind runs in both models, and counts as using the flags that it reads.
    pub(crate) fn claim_while_binding(&self, requested: &[Target<'a>]) -> Result<(), DriverError> {
        let gpu = requested.iter().find(|target| target.triple == Triple::Gpu);
        if let Some(gpu) =
            gpu.filter(|_| self.binds_device(requested.iter().any(Target::is_plain_gpu)))
        {
            self.device_to_bind(gpu)?;
        }
        if self.quirks.has(Quirk::DeviceBindsBesideAliases) {
            for flag in self.flags(Carrier::Backend) {
                let named = flag.named.as_ref().filter(|named| named.arch.is_none());
                if named.is_some_and(|named| requested.iter().any(|it| it.triple == named.triple)) {
                    flag.claim();
                }
            }
        }
        Ok(())
    }

    fn apply_gpu_quirks(
        &self,
        plain: &Target<'a>,
        arches: &mut Vec<Target<'a>>,
    ) -> Result<(), DriverError> {
        let has_plain_target = arches.iter().any(Target::is_plain_gpu);
        if self.quirks.has(Quirk::EarlierTargetsKept) {
            let earlier = self.options.target_lists.iter().rev().skip(1);
            let names = earlier.flat_map(|list| items(list, b','));
            let targets = names.filter_map(|name| Target::named(name, self.quirks));
            arches.extend(targets.filter(|it| it.intel_gpu().is_some()));
        }
        if self.quirks.has(Quirk::RecentGpusLoseArch) {
            arches.retain(|it| it.intel_gpu().is_none_or(|gpu| gpu.wave == Wave::UpToLnl));
        }
        if self.binds_device(has_plain_target)
            && let Some(device) = self.device_to_bind(plain)?
        {
            arches.retain(|target| target.arch.is_some());
            arches.push(Target {
                typed: "",
                ..plain.with_arch(Some(BoundArch::Typed(device)))
            });
        }
        if self.quirks.has(Quirk::PlainGpuTargetDropped) {
            arches.retain(|target| target.arch.is_some());
        }
        if arches.is_empty() {
            arches.push(plain.clone());
        }
        Ok(())
    }

    /// The packager's `--image=` for one target.
    pub(crate) fn image_argument(&self, target: &Target<'a>) -> Result<String, DriverError> {
        self.refuse_bad_register_mode()?;
        let mut user = self.user_options(Recipient::One(target))?;
        let mut implying_flags = Vec::new();
        if self.quirks.has(Quirk::ImpliedPerStep) {
            self.prepend_implied(target, &mut user.compile)?;
        } else {
            implying_flags = self.options.implied.flags();
        }
        let no_arch = if self.quirks.has(Quirk::EmptyGenericArch) {
            ""
        } else {
            GENERIC_ARCH
        };
        let mut image = String::with_capacity(192);
        let own_triple = amd_triple(target).filter(|_| self.quirks.has(Quirk::NewestVendorTargets));
        image.extend([
            "--image=file=",
            TEMP_FILE,
            ",triple=",
            own_triple.as_deref().unwrap_or(target.triple_name),
        ]);
        self.push_field(&mut image, "arch", target.arch_name().unwrap_or(no_arch));
        image.push_str(",kind=sycl");
        for (key, tokens) in [
            ("compile-opts", user.compile),
            ("link-opts", user.link),
            ("implied-opts", implying_flags),
        ] {
            if !tokens.is_empty() {
                let text = if self.quirks.has(Quirk::ImageQuotesLost) {
                    tokens.join(" ")
                } else {
                    join_gnu(&tokens)
                };
                self.push_field(&mut image, key, &text);
            }
        }
        Ok(image)
    }

    /// The packager splits an image at commas, and joins the values of a repeated key with them.
    fn push_field(&self, image: &mut String, key: &str, value: &str) {
        if self.quirks.has(Quirk::ImageCutAtComma) {
            return image.extend([",", key, "=", value]);
        }
        for piece in pieces(value, b',') {
            image.extend([",", key, "=", piece]);
        }
    }
}

fn add_vendor_arches<'a>(
    triple: &Target<'a>,
    requested: &[Target<'a>],
    arches: &mut Vec<Target<'a>>,
) {
    let is_foreign = |arch: &Arch| {
        ![Triple::Gpu, triple.triple].contains(&arch.triple()) && triple.triple != Triple::Amd
    };
    for arch in requested
        .iter()
        .filter_map(|target| Arch::of_target(target.typed))
        .filter(is_foreign)
    {
        // A triple that was listed without an arch now has one.
        arches.retain(|target| Triple::parse(target.typed).is_none());
        arches.push(Target {
            typed: "",
            ..triple.with_arch(Some(BoundArch::Typed(arch.name().into())))
        });
    }
}

/// `amdgpu9.08-amd-amdhsa` for `gfx908`.
fn amd_triple(target: &Target<'_>) -> Option<String> {
    let number = target
        .arch_name()?
        .strip_prefix("gfx")
        .filter(|_| target.triple == Triple::Amd)?;
    let (major, rest) = number.split_at_checked(number.len().checked_sub(2)?)?;
    Some(format!("amdgpu{major}.{rest}-amd-amdhsa"))
}
