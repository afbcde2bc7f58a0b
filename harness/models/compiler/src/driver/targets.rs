//! The targets that `-fsycl-targets` and `--offload-arch` ask for.

use std::borrow::Cow;

use foldhash::HashMap;
use fwdcheck_core::devices::targets::{Arch, IntelGpu, NEWEST_NVIDIA_GPUS, Wave};
use fwdcheck_core::flags::{Carrier, Meaning};
use fwdcheck_core::{OffloadModel, Quirk, Triple};

use crate::driver::options::{list_items, refuse_fpga};
use crate::driver::{Driver, DriverError};

/// What a job or an image is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target<'a> {
    /// The name that the user gave it.
    pub typed: &'a str,
    pub triple: Triple,
    /// The triple as the jobs spell it.
    pub triple_name: &'a str,
    pub arch: Option<BoundArch<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum BoundArch<'a> {
    Known(Arch),
    /// Text that the driver passes on without knowing it, such as a `-device` value.
    Typed(Cow<'a, str>),
}

impl<'a> Target<'a> {
    pub fn of_triple(triple: Triple) -> Self {
        Self {
            typed: triple.short_name(),
            triple,
            triple_name: triple.full_name(),
            arch: None,
        }
    }

    pub fn of_arch(typed: &'a str, arch: Arch) -> Self {
        Self {
            typed,
            arch: Some(BoundArch::Known(arch)),
            ..Self::of_triple(arch.triple())
        }
    }

    pub fn with_arch(&self, arch: Option<BoundArch<'a>>) -> Self {
        Self { arch, ..*self }
    }

    pub fn arch_name(&self) -> Option<&str> {
        self.arch.as_ref().map(|arch| match arch {
            BoundArch::Known(arch) => arch.name(),
            BoundArch::Typed(text) => text,
        })
    }

    pub fn intel_gpu(&self) -> Option<&'static IntelGpu> {
        match self.arch {
            Some(BoundArch::Known(Arch::IntelGpu(gpu))) => Some(gpu),
            _ => None,
        }
    }

    /// Whether it is `spir64_gen` itself, whose devices the user's `-device` names.
    pub fn is_plain_gpu(&self) -> bool {
        self.triple == Triple::Gpu && self.arch.is_none()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.triple_name == other.triple_name && self.arch_name() == other.arch_name()
    }
}

/// Keeps the first of the targets that are the same.
pub(crate) fn distinct<'a>(targets: impl IntoIterator<Item = Target<'a>>) -> Vec<Target<'a>> {
    let mut kept: Vec<Target<'a>> = Vec::new();
    for target in targets {
        if !kept.iter().any(|earlier| earlier.is_same(&target)) {
            kept.push(target);
        }
    }
    kept
}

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
        let has_arches = self.line.with_meaning(Meaning::AddArches).next().is_some();
        let targets = match (is_listed, has_arches, self.line.model) {
            (false, false, _) => vec![Target::of_triple(Triple::Jit)],
            (false, true, OffloadModel::Old) => return Err(DriverError::OffloadArchInOldModel),
            (false, true, OffloadModel::New) => self.offload_arch_targets()?,
            (true, true, OffloadModel::New) => self.bind_offload_arches(self.listed_targets()?)?,
            (true, ..) => self.listed_targets()?,
        };
        self.crash_on_option_as_value(&targets)?;
        self.refuse_ambiguous(Carrier::Backend)?;
        targets
            .into_iter()
            .map(|target| self.with_vendor_arch(target))
            .collect()
    }

    pub(crate) fn knows(&self, arch: Arch) -> bool {
        let Arch::IntelGpu(gpu) = arch else {
            return self.quirks.has(Quirk::NewestVendorTargets)
                || !NEWEST_NVIDIA_GPUS.contains(&arch.name());
        };
        match gpu.facts().wave {
            Wave::UpToLnl | Wave::Ptl => true,
            Wave::Wcl => !self.quirks.has(Quirk::TargetsUpToPtl),
            Wave::Newest => self.quirks.has(Quirk::NewestTargets),
        }
    }

    /// Reads a name in `-fsycl-targets=` or after `-Xsycl-target-backend=`.
    pub(crate) fn target_named(&self, name: &'a str) -> Option<Target<'a>> {
        if let Some(arch) = Arch::of_target(name) {
            return self.knows(arch).then(|| Target::of_arch(name, arch));
        }
        let triple = if name == "x86_64" {
            Triple::Cpu
        } else {
            Triple::parse(name)?
        };
        let keeps_text = name.contains('-') && self.quirks.has(Quirk::TripleTakenAsWritten);
        let triple_name = if keeps_text { name } else { triple.full_name() };
        Some(Target {
            typed: name,
            triple,
            triple_name,
            arch: None,
        })
    }

    /// Reads an item of `--offload-arch`.
    pub(crate) fn arch_named(&self, name: &str) -> Option<Arch> {
        let is_too_new = |arch: Arch| {
            self.quirks.has(Quirk::OffloadArchUpToLnl)
                && matches!(arch, Arch::IntelGpu(gpu) if gpu.facts().wave > Wave::UpToLnl)
        };
        Arch::named(name).filter(|arch| self.knows(*arch) && !is_too_new(*arch))
    }

    /// The valid targets of `-fsycl-targets`, in the order typed and each spelling once.
    fn listed_targets(&self) -> Result<Vec<Target<'a>>, DriverError> {
        let mut names: Vec<_> = self.options.listed_targets().collect();
        if let Some(fpga) = names.iter().find(|name| name.starts_with("spir64_fpga")) {
            return Err(refuse_fpga(&format!("-fsycl-targets={fpga}"), self.quirks));
        }
        let sees_first_names = self.quirks.has(Quirk::SimilarTargetsUnreported)
            && self.line.model == OffloadModel::New;
        if self.quirks.has(Quirk::TargetsSortedByName) {
            names.sort_unstable();
        }
        let identity = |target: &Target<'a>| {
            if target.arch.is_some() {
                target.typed
            } else {
                target.triple_name
            }
        };
        let (mut seen, mut first_of_triple) = (HashMap::default(), HashMap::default());
        for name in names {
            let target = self
                .target_named(name)
                .ok_or_else(|| DriverError::InvalidTarget(name.to_owned()))?;
            if target.is_plain_gpu() && self.quirks.has(Quirk::DeviceBindsArch) {
                // It looks for `-device` right here, before it sees the next target.
                self.backend_tokens(&target)?;
            }
            let is_first_name = *first_of_triple.entry(target.triple_name).or_insert(name) == name;
            match seen.get(identity(&target)) {
                None => drop(seen.insert(identity(&target), name)),
                Some(_) if sees_first_names && !is_first_name => {}
                Some(first) => self.warn(format!(
                    "SYCL offloading target '{name}' is similar to target '{first}' already specified; will be ignored"
                )),
            }
        }
        let targets = self
            .options
            .listed_targets()
            .filter_map(|name| self.target_named(name));
        Ok(targets
            .filter(|target| seen.remove(identity(target)).is_some())
            .collect())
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
    fn with_vendor_arch(&self, target: Target<'a>) -> Result<Target<'a>, DriverError> {
        if target.arch.is_some() || !matches!(target.triple, Triple::Nvidia | Triple::Amd) {
            return Ok(target);
        }
        let tokens = self.backend_tokens(&target)?;
        let named = |token: &'_ String| {
            let (flag, list) = token.split_once('=')?;
            matches!(flag, "--offload-arch" | "--cuda-gpu-arch")
                .then(|| list_items(list).next().map(str::to_owned))?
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
        Ok(target.with_arch(Some(arch)))
    }
}
