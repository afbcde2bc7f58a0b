//! Which of the user's `-X…` flags reach which target.

use fwdcheck_core::dialect::TargetOptions;
use fwdcheck_core::flags::Carrier;
use fwdcheck_core::words::{Word, glue};
use fwdcheck_core::{Arg, OffloadModel, Quirk, Triple};

use crate::backend::implied::{PvcNames, Switch};
use crate::backend::options::last_device;
use crate::backend::selection::Selection;
use crate::driver::forwarded::Forwarded;
use crate::driver::target::Target;
use crate::driver::{Driver, DriverError};

/// For whom options are collected.
#[derive(Clone, Copy)]
pub(crate) enum Recipient<'t, 'a> {
    One(&'t Target<'a>),
    /// Every arch of this target's triple together.
    WholeTriple(&'t Target<'a>),
}

/// LLVM compares triples by the parts that it knows, and of those only the system can differ here.
fn system_of(triple: &str) -> Option<&str> {
    triple
        .split('-')
        .nth(2)
        .filter(|system| matches!(*system, "linux" | "windows"))
}

impl<'a> Driver<'a> {
    pub(crate) fn flags(&self, carrier: Carrier) -> impl Iterator<Item = &Forwarded<'a>> {
        self.forwarded
            .iter()
            .filter(move |flag| flag.carrier == carrier)
    }

    /// A flag that names no target needs a line with just one.
    pub(crate) fn refuse_ambiguous(&self, carrier: Carrier) -> Result<(), DriverError> {
        if carrier != Carrier::Xs
            && self.listed.len() > 1
            && let Some(bare) = self.flags(carrier).find(|it| it.addressee.is_none())
        {
            return Err(DriverError::AmbiguousTarget(bare.flag.name));
        }
        Ok(())
    }

    /// After upstream's `TranslateTargetOpt`.
    pub(crate) fn addresses(
        &self,
        named: Option<&Target<'a>>,
        recipient: Recipient<'_, 'a>,
    ) -> bool {
        let Some(named) = named else {
            return false;
        };
        let (Recipient::One(target) | Recipient::WholeTriple(target)) = recipient;
        let is_pool = matches!(recipient, Recipient::WholeTriple(_));
        let same_triple = named.triple == target.triple
            && (named.triple_name == target.triple_name
                || system_of(named.triple_name) == system_of(target.triple_name));
        match (named.arch_name(), target.triple) {
            (None, Triple::Gpu) => same_triple && (is_pool || target.arch.is_none()),
            (None, _) => same_triple,
            (Some(_), Triple::Gpu) if is_pool || target.arch.is_none() => {
                self.quirks.has(Quirk::AliasOptionsReachPlainTarget)
                    || (is_pool && named.triple == Triple::Gpu)
            }
            (Some(_), Triple::Nvidia | Triple::Amd)
                if self.quirks.has(Quirk::VendorAliasOptionsDropped) =>
            {
                false
            }
            // A GPU image goes by the name of its arch, whichever vendor has that.
            (arch, Triple::Gpu) => arch == target.arch_name(),
            (arch, _) => named.triple == target.triple && (is_pool || arch == target.arch_name()),
        }
    }

    /// Those of the first carrier first.
    #[inline]
    pub(crate) fn tokens(
        &self,
        carriers: &[Carrier],
        recipient: Recipient<'_, 'a>,
    ) -> Result<Vec<Word<'a>>, DriverError> {
        let mut tokens = Vec::new();
        for &carrier in carriers {
            self.refuse_ambiguous(carrier)?;
            for flag in self.flags(carrier) {
                if flag.addressee.is_none() || self.addresses(flag.named.as_ref(), recipient) {
                    self.take(flag, recipient);
                    tokens.extend(flag.tokens());
                }
            }
        }
        Ok(tokens)
    }

    fn take(&self, flag: &Forwarded<'a>, recipient: Recipient<'_, 'a>) {
        // Upstream warns from the second look at a GPU's flag on. In the new model, the
        // search for PVC has had the first at backend flags that name no target; in the
        // old one, the choice of the bfloat16 library at those that name one.
        let was_searched = match (self.line.model, flag.addressee) {
            (OffloadModel::New, None) => matches!(flag.carrier, Carrier::Xs | Carrier::Backend),
            (OffloadModel::Old, Some(_)) => {
                flag.carrier == Carrier::Backend && self.quirks.has(Quirk::Bfloat16FromText)
            }
            _ => false,
        };
        match recipient {
            Recipient::One(target)
                if target.triple != Triple::Gpu || was_searched || flag.is_claimed() =>
            {
                self.warn_of_raw_register_flag(flag.value, target.arch_name());
            }
            Recipient::WholeTriple(_) if flag.is_claimed() => {
                self.warn_of_raw_register_flag(flag.value, None)
            }
            _ => {}
        }
        flag.claim();
    }

    /// The user's arguments for the device compile of `target`. A value is one driver option, never
    /// split; all but `-D` and `-U` are passed on as typed, where the driver would translate them.
    pub(crate) fn frontend_arguments(
        &self,
        target: &Target<'a>,
    ) -> Result<Vec<&'a str>, DriverError> {
        self.refuse_ambiguous(Carrier::Frontend)?;
        let is_per_triple = self.quirks.has(Quirk::FrontendOptionsPerTriple);
        let mut args = Vec::new();
        for flag in self.flags(Carrier::Frontend) {
            let named = flag.addressee.map(|_| flag.named.as_ref());
            let is_addressed = match named {
                None => true,
                Some(None) => false,
                Some(Some(named)) if named.arch.is_none() => named.triple == target.triple,
                Some(Some(_)) if is_per_triple => continue,
                Some(Some(named)) => {
                    (named.triple, named.arch_name()) == (target.triple, target.arch_name())
                }
            };
            flag.claim();
            match flag.value.split_at_checked(2) {
                _ if !is_addressed => {}
                Some((option @ ("-D" | "-U"), name)) => args.extend([option, name]),
                _ => args.push(flag.value),
            }
        }
        Ok(args)
    }

    /// The tokens of the flags of `carrier` that name `target`.
    pub(crate) fn addressed_tokens(&self, carrier: Carrier, target: &Target<'a>) -> Vec<Word<'a>> {
        let names_it =
            |flag: &&Forwarded<'a>| self.addresses(flag.named.as_ref(), Recipient::One(target));
        let flags = self
            .flags(carrier)
            .filter(names_it)
            .inspect(|flag| flag.claim());
        flags.flat_map(Forwarded::tokens).collect()
    }

    fn backend_tokens_for(
        &self,
        recipient: Recipient<'_, 'a>,
    ) -> Result<Vec<Word<'a>>, DriverError> {
        let mut tokens = self.tokens(&[Carrier::Xs, Carrier::Backend], recipient)?;
        if self.quirks.has(Quirk::AmdArchToEveryTarget) {
            let first = self.options.listed_targets().next();
            let amd = first.and_then(|target| target.strip_prefix("amd_gpu_"));
            tokens.extend(amd.map(|arch| glue(["--offload-arch=", arch])));
        }
        Ok(tokens)
    }

    pub(crate) fn backend_tokens(&self, target: &Target<'a>) -> Result<Vec<Word<'a>>, DriverError> {
        self.backend_tokens_for(Recipient::One(target))
    }

    pub(crate) fn user_options(
        &self,
        recipient: Recipient<'_, 'a>,
    ) -> Result<TargetOptions<'a>, DriverError> {
        let options = TargetOptions {
            compile: self.backend_tokens_for(recipient)?,
            link: self.tokens(&[Carrier::Linker], recipient)?,
        };
        if let Recipient::One(target) = recipient
            && let Some(gpu) = target.intel_gpu()
            && !self.quirks.has(Quirk::AliasTakesDevice)
            && last_device(&options.compile)
                .or(last_device(&options.link))
                .is_some()
        {
            return Err(DriverError::DeviceForAlias(gpu.name.to_owned()));
        }
        Ok(options)
    }

    /// The options that this step's flags imply for `target`, whose own name the devices in `selection`.
    pub(crate) fn implied_options(
        &self,
        target: &Target<'a>,
        selection: &Selection,
    ) -> Result<Vec<Arg>, DriverError> {
        self.refuse_bad_register_mode()?;
        let pvc = if target.triple == Triple::Gpu {
            self.pvc_names(target, selection)?
        } else {
            PvcNames::default()
        };
        let mut implied = self.options.implied.clone();
        if self.options.debugs_jit_only && !target.triple.is_spir_aot() {
            implied.set(Switch::Debug, true);
        }
        if self.quirks.has(Quirk::ExportSymbolsAtLink) && self.line.model == OffloadModel::New {
            implied.set(Switch::ExportSymbols, false);
        }
        Ok(implied.options(target.triple, self.line.windows_host, &pvc))
    }

    pub(crate) fn prepend_implied(
        &self,
        target: &Target<'a>,
        tokens: &mut Vec<Word<'a>>,
    ) -> Result<(), DriverError> {
        let selection = Selection::of_call(target.triple, target.arch_name(), tokens);
        tokens.splice(0..0, self.implied_options(target, &selection)?);
        Ok(())
    }

    pub(crate) fn refuse_bad_register_mode(&self) -> Result<(), DriverError> {
        self.options.bad_register_mode.map_or(Ok(()), |item| {
            Err(DriverError::RegisterMode(item.to_owned()))
        })
    }

    fn pvc_names(
        &self,
        target: &Target<'a>,
        selection: &Selection,
    ) -> Result<PvcNames, DriverError> {
        let follows_plain_target =
            target.arch.is_some() && self.quirks.has(Quirk::PvcDefaultToEveryGpu);
        if self.quirks.has(Quirk::PvcDefaultFromFirstDevice) {
            let name = match target.arch_name() {
                Some("pvc") => Some("pvc"),
                Some(_) if target.intel_gpu().is_some() && !follows_plain_target => None,
                _ => self.pvc_in_first_device(target),
            };
            return Ok(PvcNames {
                default: name.into_iter().map(str::to_owned).collect(),
                chosen: Vec::new(),
            });
        }
        let mut names = selection.pvc_names();
        if follows_plain_target && names.default.is_empty() {
            let plain = self.backend_tokens(&target.with_arch(None))?;
            names.default = Selection::of(None, &plain).pvc_names().default;
        }
        Ok(names)
    }
}
