//! The command line, sorted into what the driver acts on.

use std::borrow::Cow;

use fwdcheck_core::flags::{
    Carrier, DebugLevel, Flag, InputKind, Invocation, Meaning, OffloadModel, Setting, Switch,
    Syntax, Vocabulary,
};
use fwdcheck_core::words::items;
use fwdcheck_core::{Quirk, Quirks};

use crate::backend::implied::{Implied, RegisterMode};
use crate::backend::libraries::Sanitizer;
use crate::driver::error::DriverError;
use crate::post_link::{Settings, SplitMode};

/// What the driver makes of the flags, beyond what the invocation settles.
#[derive(Debug, Default)]
pub(crate) struct Options<'a> {
    /// The value of each `-fsycl-targets=`.
    pub target_lists: Vec<&'a str>,
    pub implied: Implied,
    /// The last `-g` flag is one that only the AOT targets ignore.
    pub debugs_jit_only: bool,
    /// An item of the last register mode flag that is none; an error only where the mode is used.
    pub bad_register_mode: Option<&'a str>,
    /// Those that are asked for, with the one that chooses the library first.
    sanitizers: Vec<Sanitizer>,
    pub split: Option<SplitMode>,
    pub host_compiler: Option<&'a str>,
    pub device_lto: Option<(Flag<'a>, Lto)>,
    /// The host's level.
    optimisation: Option<Cow<'a, str>>,
    /// Some flag chose the host's amount of debug information, if only `-g0`.
    chose_debug_level: bool,
    /// `-g`, `-O`, `-flto` and their like, as a driver repeats them to the wrapper.
    pub generic_flags: Vec<Cow<'a, str>>,
    /// What is meant for the linker wrapper itself: `-Wl,`, `-Xlinker`, `-Xoffload-linker`.
    pub wrapper_args: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lto {
    Full,
    Thin,
}

impl Lto {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Full => "-flto=full",
            Self::Thin => "-flto=thin",
        }
    }
}

/// What `-debug` takes.
#[rustfmt::skip]
const DEBUG_KEYWORDS: [&str; 11] = [
    "all", "emit-column", "expr-source-pos", "extended", "full", "inline-debug-info", "minimal", "none",
    "parallel", "semantic-stepping", "variable-locations",
];

impl<'a> Options<'a> {
    pub fn of(line: &Invocation<'a>, quirks: Quirks) -> Result<Self, DriverError> {
        if let Some(flag) = line.cut_off {
            return Err(DriverError::MissingValue(flag.gnu().into_owned()));
        }
        if line.offloads() && line.enables(Setting::StaticCxxLibrary) {
            return Err(DriverError::Incompatible("-static-libstdc++", "-fsycl"));
        }
        let mut options = Self::default();
        for forwarded in &line.forwarded {
            if forwarded.carrier == Carrier::Frontend {
                (options.sanitizers).extend(Sanitizer::of_flag(forwarded.flag.value()));
            }
        }
        for flag in &line.flags {
            let is_unknown =
                quirks.has(Quirk::NoPrecisionFlags) && flag.name.contains("offload-fp32-prec-");
            match (is_unknown, line.syntax) {
                (false, _) => options.read(flag, quirks)?,
                (true, Syntax::Gnu) => {
                    return Err(DriverError::UnknownArgument(flag.gnu().into_owned()));
                }
                // clang-cl only warns.
                (true, Syntax::Cl) => {}
            }
        }
        if quirks.has(Quirk::UnlinkedSyclbinExports) && line.unlinked_syclbin().is_some() {
            options.implied.set(Switch::ExportSymbols, true);
        }
        let vocabulary = if quirks.has(Quirk::IntelDriver) {
            Vocabulary::OneApi
        } else {
            Vocabulary::IntelLlvm
        };
        if let Some(flag) = line.unmodelled(vocabulary).next() {
            return Err(DriverError::Unmodelled(flag.why_unmodelled()));
        }
        for (switch, flag) in line.switches() {
            options.switch_on(switch, flag, line, quirks);
        }
        if options.has_default_level() && quirks.has(Quirk::IntelDriver) {
            options.generic_flags.push("-O2".into());
        }
        options
            .generic_flags
            .extend(options.device_lto.map(|(_, lto)| lto.flag().into()));
        Ok(options)
    }

    pub fn sanitizer(&self) -> Option<Sanitizer> {
        self.sanitizers.first().copied()
    }

    pub fn refuse_two_sanitizers(&self) -> Result<(), DriverError> {
        let mut asked = [Sanitizer::Address, Sanitizer::Thread, Sanitizer::Memory]
            .into_iter()
            .filter(|kind| self.sanitizers.contains(kind));
        match (asked.next(), asked.next()) {
            (Some(one), Some(other)) => Err(DriverError::Incompatible(one.flag(), other.flag())),
            _ => Ok(()),
        }
    }

    fn read(&mut self, flag: &Flag<'a>, quirks: Quirks) -> Result<(), DriverError> {
        let (value, is_for_host) = (flag.value(), !flag.is_for_devices_only);
        let unknown = || DriverError::UnknownArgument(flag.gnu().into_owned());
        let unsupported = |option| DriverError::UnsupportedValue {
            option,
            value: value.to_owned(),
        };
        match flag.meaning() {
            Meaning::Targets => self.target_lists.push(value),
            Meaning::RegisterMode => {
                let items = || value.split(',');
                self.implied.register_modes = items().filter_map(RegisterMode::parse).collect();
                self.bad_register_mode = items().find(|item| RegisterMode::parse(item).is_none());
            }
            Meaning::Optimisation => {
                self.generic_flags.push(flag.gnu());
                if is_for_host {
                    self.optimisation = Some(flag.gnu());
                }
            }
            Meaning::DebugKind => {
                self.generic_flags.push(flag.gnu());
                self.chose_debug_level |= is_for_host;
            }
            Meaning::IntelDebug if !value.is_empty() && !DEBUG_KEYWORDS.contains(&value) => {
                return Err(unsupported("-debug="));
            }
            Meaning::DebugLevel(_) | Meaning::IntelDebug => self.chose_debug_level |= is_for_host,
            Meaning::CodeGeneration => self.generic_flags.extend(
                [flag.gnu()]
                    .into_iter()
                    .chain(flag.separate.map(Cow::Borrowed)),
            ),
            Meaning::Sanitize(true) => {
                for kind in flag.items().filter_map(Sanitizer::named) {
                    match kind {
                        _ if is_for_host => self.sanitizers.insert(0, kind),
                        Sanitizer::Thread if quirks.has(Quirk::NoThreadSanitizer) => {}
                        _ => self.sanitizers.push(kind),
                    }
                }
            }
            Meaning::Sanitize(false) => {
                let names = |kind| {
                    flag.items()
                        .any(|it| it == "all" || Sanitizer::named(it) == Some(kind))
                };
                self.sanitizers.retain(|kind| !names(*kind));
            }
            Meaning::CodeSplit => self.split = Some(split_mode(flag)?),
            Meaning::HostCompiler => self.host_compiler = Some(value),
            Meaning::DeviceLto(on) => {
                let lto = match value {
                    "" | "full" => Lto::Full,
                    "thin" => Lto::Thin,
                    _ => return Err(unsupported("-foffload-lto=")),
                };
                self.device_lto = on.then_some((*flag, lto));
            }
            Meaning::ForLinker => match flag.separate {
                Some(arg) => self.wrapper_args.push(arg.to_owned()),
                None => self.wrapper_args.extend(flag.items().map(str::to_owned)),
            },
            Meaning::ForDeviceLinker => self.wrapper_args.push(match flag.joined {
                "" => format!("--device-linker={value}"),
                triple => format!("--device-linker={}={value}", triple.trim_start_matches('-')),
            }),
            Meaning::Fpga => return Err(refuse_fpga(flag.name, quirks)),
            Meaning::Set(Setting::Syclbin, _) if quirks.has(Quirk::NoSyclbin) => {
                return Err(unknown());
            }
            // clang would take most other words of a backend's value.
            Meaning::BackendOption => return Err(unknown()),
            Meaning::Configuration => return Err(DriverError::NoConfiguration(value.to_owned())),
            // To the driver, whatever starts with `-Xs` is a backend option.
            Meaning::Unknown if !flag.name.starts_with("-Xs") => {
                if let Some(known) = flag.suggestion(1) {
                    let typed = flag.gnu().into_owned();
                    return Err(DriverError::Misspelt { typed, known });
                }
            }
            // These are asked of the invocation.
            Meaning::Set(..)
            | Meaning::Model(_)
            | Meaning::AddArches
            | Meaning::RemoveArches
            | Meaning::HostTarget
            | Meaning::Stop(_)
            | Meaning::Output
            | Meaning::Language
            | Meaning::Forward(_)
            | Meaning::ForDevices
            | Meaning::ForOneArch
            | Meaning::ForDeviceCompiler
            | Meaning::ForLlvm
            | Meaning::ForSpirvReader
            | Meaning::Switch(..)
            | Meaning::SampleProfile
            | Meaning::Unmodelled
            | Meaning::Unknown => {}
            Meaning::WithoutVendorLibraries
            | Meaning::Library
            | Meaning::LibraryFolder
            | Meaning::Macro
            | Meaning::ForHost
            | Meaning::NoEffect
            | Meaning::Unrelated => {}
        }
        Ok(())
    }

    fn switch_on(
        &mut self,
        switch: Switch,
        flag: &Flag<'a>,
        line: &Invocation<'a>,
        quirks: Quirks,
    ) {
        let is_line_tables =
            |it: &Flag| it.meaning() == Meaning::DebugLevel(DebugLevel::LineTables);
        let mut is_on = true;
        match (switch, flag.meaning()) {
            (_, Meaning::IntelDebug) => self.generic_flags.push("-g".into()),
            (_, Meaning::SampleProfile) => {
                // icpx adds its `-O0` before the `-g` of its own `-debug`.
                let is_debug = |(it, flag): &(Switch, &Flag)| {
                    *it == Switch::Debug && flag.meaning() == Meaning::IntelDebug
                };
                let place =
                    self.generic_flags.len() - usize::from(line.switches().iter().any(is_debug));
                self.generic_flags.insert(place, "-O0".into());
                self.optimisation = Some("-O0".into());
            }
            (Switch::PreciseSquareRoot | Switch::PreciseDivision, _) => {
                is_on = !quirks.has(Quirk::NoPrecisionFlags)
            }
            (Switch::NoOptimisation, _) => {
                is_on =
                    !(self.has_default_level() && quirks.has(Quirk::DefaultLevelOverridesDevice));
            }
            _ if is_line_tables(flag)
                && line.model == OffloadModel::Old
                && quirks.has(Quirk::LineTablesForHostOnly) =>
            {
                // The flag before it counts again.
                let others = line
                    .flags
                    .iter()
                    .filter(|it| !is_line_tables(it) && it.meaning() != Meaning::IntelDebug);
                is_on = (others
                    .filter_map(Flag::switch)
                    .rfind(|(it, _)| *it == switch))
                .is_some_and(|(_, on)| on);
                self.debugs_jit_only = !is_on;
            }
            _ => {}
        }
        self.implied.set(switch, is_on);
    }

    /// Whether icpx would add its `-O2`.
    fn has_default_level(&self) -> bool {
        self.optimisation.is_none() && !self.chose_debug_level
    }

    /// The items of the `-fsycl-targets=` that counts: the last.
    pub fn listed_targets(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        items(self.target_lists.last().copied().unwrap_or_default(), b',')
    }

    pub fn post_link_settings(&self, quirks: Quirks) -> Settings {
        let debugs = self.chose_debug_level && self.implied.has(Switch::Debug);
        let optimisation = match self.optimisation.as_deref() {
            None if debugs && quirks.has(Quirk::IntelDriver) => "-O0",
            Some("-Og") => "-O1",
            Some("-Ofast") => "-O3",
            level => ["-O1", "-O3", "-Os", "-Oz"]
                .into_iter()
                .find(|it| level == Some(it))
                .unwrap_or("-O2"),
        };
        Settings {
            split: self.split,
            optimisation,
        }
    }
}

pub(crate) fn check_files(line: &Invocation<'_>) -> Result<(), DriverError> {
    let files = &line.files;
    if let Some(word) = files
        .inputs
        .iter()
        .find(|input| input.kind == InputKind::Unknown)
    {
        Err(DriverError::NoSuchFile(word.path.to_owned()))
    } else if files.inputs.is_empty() {
        Err(DriverError::NoInput)
    } else if files.compile_only && files.output.is_some() && files.sources().count() > 1 {
        Err(DriverError::OutputOfSeveral)
    } else {
        Ok(())
    }
}

pub(crate) fn refuse_fpga(flag: &str, quirks: Quirks) -> DriverError {
    if quirks.has(Quirk::FpgaTargets) {
        DriverError::FpgaNotModelled
    } else {
        DriverError::Removed(flag.to_owned())
    }
}

fn split_mode(flag: &Flag<'_>) -> Result<SplitMode, DriverError> {
    match flag.joined {
        "" if !flag.name.ends_with('=') => Ok(SplitMode::Auto),
        "auto" => Ok(SplitMode::Auto),
        "per_kernel" => Ok(SplitMode::Kernel),
        "per_source" => Ok(SplitMode::Source),
        "off" => Ok(SplitMode::None),
        name => Err(DriverError::InvalidValue {
            option: "-fsycl-device-code-split=",
            value: name.to_owned(),
        }),
    }
}
