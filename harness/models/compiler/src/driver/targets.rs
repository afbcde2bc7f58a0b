//! The targets that `-fsycl-targets` and `--offload-arch` ask for.

use std::borrow::Cow;

use fwdcheck_core::devices::targets::{Arch, Wave};
use fwdcheck_core::flags::{Carrier, Meaning};
use fwdcheck_core::words::{Word, items};
use fwdcheck_core::{OffloadModel, Quirk, Triple};

use crate::driver::options::refuse_fpga;
use crate::driver::target::{BoundArch, Target, first_of_each, knows};
use crate::driver::{Driver, DriverError};

impl<'a> Driver<'a> {
    pub(crate) fn requested_targets(&self) -> Result<Vec<Target<'a>>, DriverError> {
        let options = &self.options;
        let is_listed = !options.target_lists.is_empty();
        if !self.line.offloads() {
            return match (is_listed, self.is_device_link()) {
                (true, _) => Err(DriverError::NeedsSycl("-fsycl-targets")),
                (_, true) => Err(DriverError::NeedsSycl("-fsycl-link")),
                _ => Ok(Vec::new()),
            };
        }
        let has_arches = self.line.has(Meaning::AddArches);
        let mut targets = match (is_listed, has_arches, self.line.model) {
            (false, false, _) => vec![Target::of_triple(Triple::Jit)],
            (false, true, OffloadModel::Old) => return Err(DriverError::OffloadArchInOldModel),
            (false, true, OffloadModel::New) => self.offload_arch_targets()?,
            (true, true, OffloadModel::New) => self.bind_offload_arches(self.listed_targets()?)?,
            (true, ..) => self.listed_targets()?,
        };
        self.crash_on_option_as_value(&targets)?;
        self.refuse_ambiguous(Carrier::Backend)?;
        targets
            .iter_mut()
            .try_for_each(|target| self.bind_vendor_arch(target))?;
        Ok(targets)
    }

    /// Reads an item of `--offload-arch`.
    pub(crate) fn arch_named(&self, name: &str) -> Option<Arch> {
        let is_too_new = |arch: Arch| {
            self.quirks.has(Quirk::OffloadArchUpToLnl)
                && matches!(arch, Arch::IntelGpu(gpu) if gpu.wave > Wave::UpToLnl)
        };
        Arch::named(name).filter(|arch| knows(self.quirks, *arch) && !is_too_new(*arch))
    }

    /// The valid targets of `-fsycl-targets`, in the order typed and each spelling once.
    fn listed_targets(&self) -> Result<Vec<Target<'a>>, DriverError> {
        if let Some((fpga, _)) = self
            .listed
            .iter()
            .find(|(name, _)| name.starts_with("spir64_fpga"))
        {
            return Err(refuse_fpga(&format!("-fsycl-targets={fpga}"), self.quirks));
        }
        let sees_first_names = self.quirks.has(Quirk::SimilarTargetsUnreported)
            && self.line.model == OffloadModel::New;
        let mut checked = Cow::Borrowed(&self.listed[..]);
        if self.quirks.has(Quirk::TargetsSortedByName) {
            checked.to_mut().sort_by_key(|(name, _)| *name);
        }
        let identity = |it: &Target<'a>| {
            if it.arch.is_some() {
                it.typed
            } else {
                it.triple_name
            }
        };
        for (at, &(name, ref target)) in checked.iter().enumerate() {
            let target = target
                .as_ref()
                .ok_or_else(|| DriverError::InvalidTarget(name.to_owned()))?;
            if target.is_plain_gpu() && self.quirks.has(Quirk::DeviceBindsArch) {
                // It looks for `-device` right here, before it sees the next target.
                self.backend_tokens(target)?;
            }
            let earlier = || checked[..at].iter().filter_map(|(_, it)| it.as_ref());
            let is_first_name = || {
                earlier()
                    .find(|it| it.triple_name == target.triple_name)
                    .is_none_or(|it| it.typed == name)
            };
            if let Some(Target { typed: first, .. }) =
                earlier().find(|it| identity(it) == identity(target))
                && (!sees_first_names || is_first_name())
            {
                self.warn(format!(
                    "SYCL offloading target '{name}' is similar to target '{first}' already specified; will be ignored"
                ));
            }
        }
        let mut targets = Vec::with_capacity(self.listed.len());
        targets.extend(self.listed.iter().filter_map(|(_, it)| it.clone()));
        Ok(first_of_each(targets, |a, b| identity(a) == identity(b)))
    }

    /// Each name that `--offload-arch` adds and `--no-offload-arch` leaves, with the rest of its list.
    fn offload_arch_names(&self) -> Result<Vec<(&'a str, &'a str)>, DriverError> {
        let mut names: Vec<(&str, &str)> = Vec::new();
        for flag in &self.line.flags {
            let removes = match flag.meaning() {
                Meaning::AddArches => false,
                Meaning::RemoveArches => true,
                _ => continue,
            };
            let mut rest = flag.joined;
            for name in flag.joined.split(',') {
                match (removes, name) {
                    (false, "" | "native") => return Err(DriverError::NoExplicitArch),
                    (false, _) if names.iter().any(|(added, _)| *added == name) => {}
                    (false, _) => names.push((name, rest)),
                    (true, _) => names.retain(|(added, _)| name != "all" && *added != name),
                }
                rest = rest.get(name.len() + 1..).unwrap_or_default();
            }
        }
        if names.is_empty() {
            return Err(DriverError::NoExplicitArch);
        }
        Ok(names)
    }

    fn offload_arch_targets(&self) -> Result<Vec<Target<'a>>, DriverError> {
        let mut names = self.offload_arch_names()?;
        let keeps_list = self.quirks.has(Quirk::CpuArchKeepsList);
        if self.quirks.has(Quirk::TargetsSortedByKind) {
            // The real order is a hash set's; it shows only in which of two bad names is reported.
            names.sort_unstable();
        }
        let target = |(name, rest_of_list): (&'a str, &'a str)| match self.arch_named(name) {
            Some(Arch::IntelCpu(_)) if keeps_list => Ok(Target::of_triple(Triple::Cpu)
                .with_arch(Some(BoundArch::Typed(rest_of_list.into())))),
            Some(arch) => Ok(Target::of_arch(name, arch)),
            None => Err(DriverError::InvalidTarget(name.to_owned())),
        };
        names.into_iter().map(target).collect()
    }

    /// Beside `-fsycl-targets`, `--offload-arch` deduces no triple: it binds those that are listed.
    fn bind_offload_arches(&self, listed: Vec<Target<'a>>) -> Result<Vec<Target<'a>>, DriverError> {
        let names = self.offload_arch_names()?;
        let mut targets = Vec::new();
        for target in listed {
            for (name, _) in &names {
                let arch = match self.arch_named(name) {
                    Some(arch) if arch.triple() == target.triple => BoundArch::Known(arch),
                    _ if target.triple.is_jit() => BoundArch::Typed((*name).into()),
                    _ => {
                        return Err(DriverError::ArchOfOtherTriple {
                            triple: target.triple,
                            arch: (*name).to_owned(),
                        });
                    }
                };
                targets.push(Target {
                    typed: name,
                    ..target.with_arch(Some(arch))
                });
            }
            targets.extend(target.arch.is_some().then_some(target));
        }
        Ok(targets)
    }

    /// A plain NVIDIA or AMD triple takes its arch from its backend options.
    fn bind_vendor_arch(&self, target: &mut Target<'a>) -> Result<(), DriverError> {
        if target.arch.is_some() || !matches!(target.triple, Triple::Nvidia | Triple::Amd) {
            return Ok(());
        }
        let tokens = self.backend_tokens(target)?;
        let named = |token: &Word<'_>| {
            let (flag, list) = token.split_once('=')?;
            matches!(flag, "--offload-arch" | "--cuda-gpu-arch")
                .then(|| items(list, b',').next().map(str::to_owned))?
        };
        let name = match (tokens.iter().find_map(named), target.triple) {
            (Some(name), _) => name,
            (None, Triple::Nvidia) if self.quirks.has(Quirk::NewestVendorTargets) => {
                "sm_75".to_owned()
            }
            (None, Triple::Nvidia) => "sm_50".to_owned(),
            (None, _) => return Err(DriverError::NoAmdArch),
        };
        let arch = Arch::named(&name).map_or(BoundArch::Typed(name.into()), BoundArch::Known);
        target.arch = Some(arch);
        Ok(())
    }
}
