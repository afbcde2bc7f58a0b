//! A built-in toolchain by its name: a release, with quirks switched or a fault seeded.

use fwdcheck_compiler::faults::SeededFault;
use fwdcheck_compiler::{Executable, Pipeline, ProgramOutput, Surroundings};
use fwdcheck_core::quirks::Release;
use fwdcheck_core::{Quirk, Quirks, nearest};

use crate::ToolchainError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    pub release: Release,
    pub quirks: Quirks,
    pub fault: Option<SeededFault>,
}

impl From<Release> for BuiltIn {
    fn from(release: Release) -> Self {
        Self {
            release,
            quirks: release.quirks(),
            fault: None,
        }
    }
}

impl BuiltIn {
    /// Reads `release`, then any number of `+quirk`, `~quirk` and `+seeded-fault`. Gives nothing if
    /// the name does not start with a release.
    pub fn named(name: &str) -> Option<Result<Self, ToolchainError>> {
        const SIGNS: [char; 2] = ['+', '~'];
        let mut parts = name.split(SIGNS);
        let release = Release::named(&parts.next()?.to_ascii_lowercase())?;
        let switch = |built_in: Self, (sign, name)| built_in.switched(name, sign == "+");
        let mut switches = name.matches(SIGNS).zip(parts);
        Some(switches.try_fold(release.into(), switch))
    }

    fn switched(mut self, name: &str, on: bool) -> Result<Self, ToolchainError> {
        let faults = || SeededFault::ALL.iter().copied();
        if let Some(quirk) = Quirk::named(name) {
            self = self.with_quirk(quirk, on);
        } else if let Some(fault) = faults().find(|fault| fault.name() == name) {
            self.fault = on.then_some(fault);
        } else {
            let quirks = Quirk::ALL.iter().map(|quirk| quirk.name());
            let known = quirks.chain(faults().map(SeededFault::name));
            return Err(ToolchainError::UnknownQuirk {
                name: name.to_owned(),
                suggestion: nearest(name, known),
            });
        }
        Ok(self)
    }

    pub fn with_quirk(self, quirk: Quirk, on: bool) -> Self {
        let quirks = match on {
            true => self.quirks.with(quirk),
            false => self.quirks.without(quirk),
        };
        Self { quirks, ..self }
    }

    /// The quirks in which it differs from its release, and whether it has each.
    pub fn switches(self) -> impl Iterator<Item = (Quirk, bool)> {
        let released = self.release.quirks();
        let all = Quirk::ALL.iter().map(move |it| (*it, self.quirks.has(*it)));
        all.filter(move |(quirk, on)| *on != released.has(*quirk))
    }

    /// The inverse of [`Self::named`].
    pub fn name(&self) -> String {
        let mut name = self.release.name().to_owned();
        for (quirk, on) in self.switches() {
            name.extend([if on { "+" } else { "~" }, quirk.name()]);
        }
        name.extend(self.fault.into_iter().flat_map(|fault| ["+", fault.name()]));
        name
    }

    /// Whether a quirk is switched or a fault seeded, so that it is no longer its release.
    pub fn is_altered(&self) -> bool {
        *self != self.release.into()
    }

    /// A smallest set of this toolchain's quirks under which `holds` stays true: the cause of a finding.
    pub fn quirks_behind(&self, mut holds: impl FnMut(&Self) -> bool) -> Vec<Quirk> {
        let mut needed = *self;
        for quirk in self.suspects() {
            let without = needed.with_quirk(quirk, false);
            if holds(&without) {
                needed = without;
            }
        }
        needed.quirks.iter().collect()
    }

    /// Its quirks, in the order in which to rule them out. Conventions go first, since a dialect can
    /// force a fault that has a name of its own.
    pub(crate) fn suspects(&self) -> Vec<Quirk> {
        let mut quirks = Vec::from_iter(self.quirks.iter());
        quirks.sort_by_key(|quirk| quirk.is_fault());
        quirks
    }

    pub(crate) fn pipeline(&self) -> Pipeline {
        let Self { quirks, fault, .. } = *self;
        Pipeline { quirks, fault }
    }

    /// The name that the driver's diagnostics start with.
    pub fn driver_name(&self) -> &'static str {
        self.pipeline().driver_name()
    }

    /// The program's file name in this release.
    pub fn program_name(&self, program: Executable) -> &'static str {
        self.pipeline().program_name(program)
    }

    pub fn run_program(
        &self,
        program: Executable,
        args: &[String],
        surroundings: Surroundings<'_>,
    ) -> ProgramOutput {
        let mut title = self.name();
        if self.release.is_modelled_from_source() {
            title += "; modelled from source, not verified";
        }
        self.pipeline()
            .run_program(&title, program, args, surroundings)
    }
}
