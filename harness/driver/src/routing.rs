//! Which of the user's `-X…` flags reach which target.

use std::cell::Cell;
use std::fmt;

use fwdcheck_backend::implied::{PvcNames, Switch};
use fwdcheck_backend::options::last_device;
use fwdcheck_backend::selection::Selection;
use fwdcheck_trace::words::split_gnu;
use fwdcheck_trace::{OffloadModel, Quirk, Triple};

use crate::targets::Target;
use crate::{Driver, DriverError};

/// The flag that carries a value, which says the tool that it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    /// The backend of every target.
    Xs,
    Backend,
    Linker,
    Translator,
    PostLink,
    Frontend,
}

impl Channel {
    fn flag(self) -> &'static str {
        match self {
            Self::Xs => "-Xs",
            Self::Backend => "-Xsycl-target-backend",
            Self::Linker => "-Xsycl-target-linker",
            Self::Translator => "-Xspirv-translator",
            Self::PostLink => "-Xdevice-post-link",
            Self::Frontend => "-Xsycl-target-frontend",
        }
    }
}

/// One flag whose value the driver forwards.
#[derive(Debug)]
pub(crate) struct Forwarded<'a> {
    pub channel: Channel,
    /// What follows `=` in the flag.
    pub addressee: Option<&'a str>,
    pub value: &'a str,
    /// `-Xsfoo`, which stands for the one token `-foo`.
    is_joined: bool,
    /// Some job has looked at it, so it draws no "argument unused".
    claimed: Cell<bool>,
}

impl<'a> Forwarded<'a> {
    pub fn separate(name: &'a str, value: &'a str) -> Option<Self> {
        let (flag, addressee) = name
            .split_once('=')
            .map_or((name, None), |(flag, target)| (flag, Some(target)));
        let channels = [
            Channel::Xs,
            Channel::Backend,
            Channel::Linker,
            Channel::Translator,
            Channel::PostLink,
            Channel::Frontend,
        ];
        let channel = channels
            .into_iter()
            .find(|channel| channel.flag() == flag)?;
        Some(Self {
            channel,
            addressee,
            value,
            is_joined: false,
            claimed: Cell::new(false),
        })
    }

    pub fn joined(flag: &'a str) -> Option<Self> {
        let value = flag.strip_prefix(Channel::Xs.flag())?;
        Some(Self {
            channel: Channel::Xs,
            addressee: None,
            value,
            is_joined: true,
            claimed: Cell::new(false),
        })
    }

    pub fn claim(&self) {
        self.claimed.set(true);
    }

    pub fn is_claimed(&self) -> bool {
        self.claimed.get()
    }

    fn tokens(&self) -> Vec<String> {
        if self.is_joined {
            vec![["-", self.value].concat()]
        } else {
            split_gnu(self.value)
        }
    }
}

impl fmt::Display for Forwarded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.channel.flag())?;
        if let Some(addressee) = self.addressee {
            write!(f, "={addressee}")?;
        }
        write!(f, "{}{}", if self.is_joined { "" } else { " " }, self.value)
    }
}

/// For whom options are collected.
#[derive(Clone, Copy)]
pub(crate) enum Recipient<'t, 'a> {
    One(&'t Target<'a>),
    /// Every arch of this target's triple together.
    WholeTriple(&'t Target<'a>),
}

/// The user's tokens for one backend.
#[derive(Debug, Default)]
pub(crate) struct UserOptions {
    pub backend: Vec<String>,
    pub linker: Vec<String>,
}

impl UserOptions {
    /// An AOT compiler takes both kinds on its one command line.
    pub fn into_tokens(mut self) -> Vec<String> {
        self.backend.append(&mut self.linker);
        self.backend
    }
}

/// LLVM compares triples by the parts that it knows, and of those only the system can differ here.
fn system_of(triple: &str) -> Option<&str> {
    triple
        .split('-')
        .nth(2)
        .filter(|system| matches!(*system, "linux" | "windows"))
}

impl<'a> Driver<'a> {
    pub(crate) fn flags(&self, channel: Channel) -> impl Iterator<Item = &Forwarded<'a>> {
        self.options
            .forwarded
            .iter()
            .filter(move |flag| flag.channel == channel)
    }

    /// A flag that names no target needs a line with just one.
    pub(crate) fn refuse_ambiguous(&self, channel: Channel) -> Result<(), DriverError> {
        let is_bare = |flag: &Forwarded<'_>| flag.addressee.is_none();
        if channel != Channel::Xs
            && self.flags(channel).any(is_bare)
            && self.options.listed_targets().count() > 1
        {
            return Err(DriverError::AmbiguousTarget(channel.flag()));
        }
        Ok(())
    }

    /// After upstream's `TranslateTargetOpt`.
    fn addresses(&self, addressee: &'a str, recipient: Recipient<'_, 'a>) -> bool {
        let Some(named) = self.target_named(addressee) else {
            return false;
        };
        let (Recipient::One(target) | Recipient::WholeTriple(target)) = recipient;
        let is_pool = matches!(recipient, Recipient::WholeTriple(_));
        let same_triple = named.triple == target.triple
            && system_of(named.triple_name) == system_of(target.triple_name);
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
            (arch, _) => named.triple == target.triple && (is_pool || arch == target.arch_name()),
        }
    }

    pub(crate) fn tokens(
        &self,
        channel: Channel,
        recipient: Recipient<'_, 'a>,
    ) -> Result<Vec<String>, DriverError> {
        self.refuse_ambiguous(channel)?;
        let mut tokens = Vec::new();
        for flag in self.flags(channel) {
            if flag
                .addressee
                .is_none_or(|addressee| self.addresses(addressee, recipient))
            {
                // Upstream warns from the second look at a GPU's flag on. In the new model, the
                // search for PVC has had the first at backend flags that name no target.
                let was_searched = self.options.model == OffloadModel::New
                    && flag.addressee.is_none()
                    && matches!(channel, Channel::Xs | Channel::Backend);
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
                tokens.append(&mut flag.tokens());
            }
        }
        Ok(tokens)
    }

    /// The user's arguments for the device compile of `target`. A value is one driver option, never
    /// split; all but `-D` and `-U` are passed on as typed, where the driver would translate them.
    pub(crate) fn frontend_arguments(
        &self,
        target: &Target<'a>,
    ) -> Result<Vec<String>, DriverError> {
        self.refuse_ambiguous(Channel::Frontend)?;
        let is_per_triple = self.quirks.has(Quirk::FrontendOptionsPerTriple);
        let mut args = Vec::new();
        for flag in self.flags(Channel::Frontend) {
            let named = flag.addressee.map(|addressee| self.target_named(addressee));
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
                Some((option @ ("-D" | "-U"), name)) => {
                    args.extend([option, name].map(str::to_owned))
                }
                _ => args.push(flag.value.to_owned()),
            }
        }
        Ok(args)
    }

    /// The tokens of the flags of `channel` that name `target`.
    pub(crate) fn addressed_tokens(&self, channel: Channel, target: &Target<'a>) -> Vec<String> {
        let names_it = |flag: &&Forwarded<'a>| {
            (flag.addressee)
                .is_some_and(|addressee| self.addresses(addressee, Recipient::One(target)))
        };
        let flags = self
            .flags(channel)
            .filter(names_it)
            .inspect(|flag| flag.claim());
        flags.flat_map(Forwarded::tokens).collect()
    }

    fn backend_tokens_for(&self, recipient: Recipient<'_, 'a>) -> Result<Vec<String>, DriverError> {
        let mut tokens = self.tokens(Channel::Xs, recipient)?;
        tokens.append(&mut self.tokens(Channel::Backend, recipient)?);
        if self.quirks.has(Quirk::VendorAliasOptionsDropped) {
            let first = self.options.listed_targets().next();
            let amd = first.and_then(|target| target.strip_prefix("amd_gpu_"));
            tokens.extend(amd.map(|arch| ["--offload-arch=", arch].concat()));
        }
        Ok(tokens)
    }

    pub(crate) fn backend_tokens(&self, target: &Target<'a>) -> Result<Vec<String>, DriverError> {
        self.backend_tokens_for(Recipient::One(target))
    }

    pub(crate) fn user_options(
        &self,
        recipient: Recipient<'_, 'a>,
    ) -> Result<UserOptions, DriverError> {
        let options = UserOptions {
            backend: self.backend_tokens_for(recipient)?,
            linker: self.tokens(Channel::Linker, recipient)?,
        };
        if let Recipient::One(target) = recipient
            && let Some(gpu) = target.intel_gpu()
            && !self.quirks.has(Quirk::AliasTakesDevice)
            && last_device(&options.backend)
                .or(last_device(&options.linker))
                .is_some()
        {
            return Err(DriverError::DeviceForAlias(gpu.name.to_owned()));
        }
        Ok(options)
    }

    /// The options that this step's flags imply for `target`, whose own are `tokens`.
    pub(crate) fn implied_options(
        &self,
        target: &Target<'a>,
        tokens: &[String],
    ) -> Result<Vec<String>, DriverError> {
        self.refuse_bad_register_mode()?;
        let pvc = if target.triple == Triple::Gpu {
            self.pvc_names(target, tokens)?
        } else {
            PvcNames::default()
        };
        let mut implied = self.options.implied.clone();
        if self.options.debugs_jit_only && target.triple.is_jit() {
            implied.set(Switch::Debug, true);
        }
        if self.quirks.has(Quirk::ExportSymbolsAtLink) && self.options.model == OffloadModel::New {
            implied.set(Switch::ExportSymbols, false);
        }
        Ok(implied.options(target.triple, self.options.windows_host, &pvc))
    }

    pub(crate) fn refuse_bad_register_mode(&self) -> Result<(), DriverError> {
        self.options.bad_register_mode.map_or(Ok(()), |item| {
            Err(DriverError::RegisterMode(item.to_owned()))
        })
    }

    fn pvc_names(&self, target: &Target<'a>, tokens: &[String]) -> Result<PvcNames, DriverError> {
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
        let mut names = Selection::of(target.arch_name(), tokens).pvc_names();
        if follows_plain_target && names.default.is_empty() {
            let plain = self.backend_tokens(&target.with_arch(None))?;
            names.default = Selection::of(None, &plain).pvc_names().default;
        }
        Ok(names)
    }
}
