//! One flag with options for a later tool, and whom it is for.

use fwdcheck_core::Triple;
use fwdcheck_core::config::Config;
use fwdcheck_core::flags::words::split_spaces;
use fwdcheck_core::flags::{AotBackend, Carrier, Flag, Forwarded};

use super::target::{Listed, TargetName};
use crate::{FlagPlace, gpu};

/// Whether a flag is meant for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Addressed {
    No,
    /// The flags leave it open, so neither arriving nor staying away is a fault.
    Perhaps,
    Yes,
}

/// One flag with options for a backend.
#[derive(Debug)]
pub struct Given<'a> {
    pub carrier: Carrier,
    pub place: FlagPlace,
    /// `-Xs`, `-Xsycl-target-backend=spir64_gen`.
    pub flag: &'a str,
    /// What follows its `=`. Without one it is for every target.
    pub address: Option<&'a str>,
    addressee: Option<TargetName<'a>>,
    /// Community clang's flags name the backend, and a triple or an arch to narrow that.
    backend: Option<Triple>,
    /// The value as typed.
    pub value: &'a str,
    pub tokens: Vec<&'a str>,
}

impl<'a> Given<'a> {
    pub(super) fn new(step: usize, forwarded: &'a Forwarded<'a>) -> Self {
        let flag = &forwarded.flag;
        let address = flag.addressee();
        Self {
            carrier: forwarded.carrier,
            place: place_of(step, flag),
            flag: if address.is_some() {
                flag.typed
            } else {
                flag.name
            },
            address,
            addressee: address.and_then(TargetName::parse),
            backend: None,
            value: flag.value(),
            tokens: forwarded.tokens.iter().map(|it| &**it).collect(),
        }
    }

    /// What a flag of community clang gives to each backend.
    pub(super) fn for_sycl_linker(step: usize, flag: &Flag<'a>) -> Vec<Self> {
        let Some(passed) = flag.for_sycl_linker() else {
            return Vec::new();
        };
        let for_backend = |backend: AotBackend| Self {
            carrier: passed.carrier,
            place: place_of(step, flag),
            flag: flag.typed,
            address: passed.addressee,
            addressee: passed.addressee.and_then(|name| {
                TargetName::parse(name).or_else(|| TargetName::of_arch(name, Config::NONE))
            }),
            backend: Some(backend.triple()),
            value: flag.value(),
            tokens: (passed.args.iter())
                .filter_map(|arg| arg.strip_prefix(backend.option()))
                .collect(),
        };
        let givens = AotBackend::ALL.into_iter().map(for_backend);
        givens.filter(|it| !it.tokens.is_empty()).collect()
    }

    /// A token is one argument where a value is due. Elsewhere its spaces can only part arguments.
    pub(super) fn split_joined_options(givens: &mut [Self]) {
        let mut values_due = 0;
        for given in givens.iter_mut().filter(|it| it.backend.is_some()) {
            let is_for_ocloc = given.backend == Some(Triple::Gpu);
            for token in std::mem::take(&mut given.tokens) {
                let is_whole = if is_for_ocloc {
                    values_due > 0
                } else {
                    token.starts_with("--bo=")
                };
                let pieces = if is_whole {
                    vec![token]
                } else {
                    split_spaces(token).collect()
                };
                for piece in pieces {
                    if is_for_ocloc {
                        values_due =
                            usize::checked_sub(values_due, 1).unwrap_or_else(|| gpu::arity(piece));
                    }
                    given.tokens.push(piece);
                }
            }
        }
    }

    /// Whom it is for, in words.
    pub fn addressee_in_words(&self) -> Option<&'a str> {
        self.address.or(self.backend.map(|it| match it {
            Triple::Gpu => "ocloc",
            _ => "opencl-aot",
        }))
    }

    pub fn addresses(&self, listed: &Listed) -> Addressed {
        let triple = listed.target.triple();
        if let Some(backend) = self.backend {
            let is_its = [TargetName::Triple(Triple::Spirv), listed.target]
                .map(Some)
                .contains(&self.addressee)
                || self
                    .address
                    .is_none_or(|name| listed.target.arch() == Some(name));
            return if backend == triple && is_its {
                Addressed::Yes
            } else {
                Addressed::No
            };
        }
        if self.carrier == Carrier::Translator && !triple.is_spir() {
            return Addressed::No;
        }
        match self.addressee {
            _ if self.address.is_none() => Addressed::Yes,
            Some(target) if target == listed.target => Addressed::Yes,
            // `spir64_gen` is a target of its own beside `intel_gpu_*`; no other triple is.
            Some(TargetName::Triple(named)) if named == triple => match triple {
                Triple::Gpu if listed.by_offload_arch => Addressed::Perhaps,
                Triple::Gpu => Addressed::No,
                _ => Addressed::Yes,
            },
            _ => Addressed::No,
        }
    }
}

pub fn place_of(step: usize, flag: &Flag<'_>) -> FlagPlace {
    let index = flag.index;
    FlagPlace { step, index }
}
