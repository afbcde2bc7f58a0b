//! One run of the compiler, with the contest between its flags settled.

use std::borrow::Cow;

use crate::flags::files::{Files, library_file, takes_whole_archives};
use crate::flags::flag::Flag;
use crate::flags::lexer::{Syntax, Token, lex};
use crate::flags::meaning::{Carrier, Meaning, OffloadModel, Setting, Stop, Switch};
use crate::flags::table::OFFLOAD_TARGETS;
use crate::flags::vocabulary::Vocabulary;

/// A flag with options for a later tool.
#[derive(Debug)]
pub struct Forwarded<'a> {
    pub carrier: Carrier,
    pub flag: Flag<'a>,
    pub tokens: Vec<Cow<'a, str>>,
}

#[derive(Debug, Default)]
pub struct Invocation<'a> {
    /// All but the forwarded and the unrelated ones, in order. `-Xarch_device` gives way to its value.
    pub flags: Vec<Flag<'a>>,
    pub forwarded: Vec<Forwarded<'a>>,
    pub files: Files<'a>,
    /// The inputs that stand after `--whole-archive`.
    pub whole_archives: Vec<&'a str>,
    /// The names after `-l`.
    pub libraries: Vec<&'a str>,
    pub stop: Option<Stop>,
    pub model: OffloadModel,
    pub syntax: Syntax,
    /// It is written for community clang.
    pub is_community: bool,
    pub windows_host: bool,
    /// The last flag, if the line ends before its value.
    pub cut_off: Option<Flag<'a>>,
    /// The settings that are turned off, and those that are turned on, a bit for each.
    settings: [u32; 2],
}

impl<'a> Invocation<'a> {
    /// Reads a step in either syntax. Its response files must have been expanded.
    pub fn parse(step: &'a [String]) -> Self {
        let syntax = Syntax::of(step);
        let mut parsed = Self {
            flags: Vec::with_capacity(step.len().min(8)),
            syntax,
            windows_host: syntax == Syntax::Cl,
            ..Self::default()
        };
        let mut is_whole = false;
        for token in lex(step, syntax) {
            match token {
                Token::Input(input) => {
                    parsed.whole_archives.extend(is_whole.then_some(input.path));
                    parsed.files.inputs.push(input);
                }
                Token::Flag(flag) if flag.lacks_value() => parsed.cut_off = Some(flag),
                Token::Flag(flag) => {
                    if flag.meaning() == Meaning::ForLinker {
                        is_whole = flag.items().fold(is_whole, takes_whole_archives);
                    }
                    parsed.add(flag);
                }
            }
        }
        // A SYCLBIN file is finished whatever `-c` says.
        if parsed.stop == Some(Stop::Object) && parsed.makes_syclbin() {
            parsed.stop = None;
        }
        parsed.files.compile_only = parsed.stop.is_some();
        parsed.is_community = parsed.flags.iter().any(Flag::asks_for_community);
        parsed
    }

    fn add(&mut self, flag: Flag<'a>) {
        match flag.meaning() {
            Meaning::Unrelated | Meaning::Language | Meaning::LibraryFolder => {}
            Meaning::Library => self.libraries.push(flag.value()),
            Meaning::Output => self.files.output = Some(flag.value()),
            Meaning::Stop(stop) => self.stop = Some(self.stop.map_or(stop, |it| it.min(stop))),
            Meaning::Set(setting, on) => {
                self.settings[usize::from(on)] |= 1 << setting as u32;
                self.settings[usize::from(!on)] &= !(1 << setting as u32);
                self.flags.push(flag);
            }
            Meaning::Model(model) => self.model = model,
            Meaning::HostTarget => {
                self.windows_host = ["windows", "win32"]
                    .iter()
                    .any(|it| flag.value().contains(it));
            }
            Meaning::Forward(carrier) => self.forwarded.push(Forwarded {
                carrier,
                tokens: flag.tokens(),
                flag,
            }),
            Meaning::ForDevices => match Flag::alone(flag.value()) {
                Some(inner) if is_followed_for_devices(inner.meaning()) => self.flags.push(Flag {
                    index: flag.index + 1,
                    is_for_devices_only: true,
                    ..inner
                }),
                _ => self.flags.push(flag),
            },
            _ => self.flags.push(flag),
        }
    }

    /// The last flag that `is_it`.
    fn last(&self, is_it: impl Fn(&Flag) -> bool) -> Option<&Flag<'a>> {
        self.flags.iter().rfind(|it| is_it(it))
    }

    pub fn has(&self, meaning: Meaning) -> bool {
        self.with_meaning(meaning).next().is_some()
    }

    pub fn with_meaning(&self, meaning: Meaning) -> impl DoubleEndedIterator<Item = &Flag<'a>> {
        self.flags.iter().filter(move |it| it.meaning() == meaning)
    }

    /// The items of every list of targets, also of one that a later list replaces.
    pub fn named_targets(&self) -> impl Iterator<Item = &'a str> {
        self.with_meaning(Meaning::Targets).flat_map(Flag::items)
    }

    /// The last flag that turns `setting` on or off, and whether on.
    pub fn set_by(&self, setting: Setting) -> Option<(&Flag<'a>, bool)> {
        let on = self.enables(setting);
        (on || self.disables(setting)).then_some(())?;
        let flag = self.last(|it| it.meaning() == Meaning::Set(setting, on))?;
        Some((flag, on))
    }

    /// Whether some flag turns `setting` on, and no later one off.
    pub fn enables(&self, setting: Setting) -> bool {
        self.settings[1] & 1 << setting as u32 != 0
    }

    pub fn disables(&self, setting: Setting) -> bool {
        self.settings[0] & 1 << setting as u32 != 0
    }

    /// The file name of the archive that each `-l` asks for.
    pub fn library_files(&self) -> impl Iterator<Item = Cow<'a, str>> {
        self.libraries.iter().map(|name| library_file(name))
    }

    pub fn offloads(&self) -> bool {
        self.enables(Setting::Sycl) || self.enables(Setting::Syclbin)
    }

    /// Whether its host objects are bitcode, for link-time optimisation.
    pub fn has_host_lto(&self) -> bool {
        let is_on = |flag: &Flag| flag.name.starts_with("-flto=") || flag.typed == "-fast";
        let last = self.last(|it| is_on(it) || it.name == "-fno-lto");
        last.is_some_and(is_on)
    }

    pub fn makes_spirv_objects(&self) -> bool {
        let last = self.last(|it| it.name == "-fsycl-device-obj=");
        last.is_some_and(|it| it.value() == "spirv")
    }

    /// The old model takes `-fsyclbin` for `-fsycl`.
    pub fn makes_syclbin(&self) -> bool {
        self.model == OffloadModel::New && self.enables(Setting::Syclbin)
    }

    /// Whether it makes a SYCLBIN file that is yet to be linked, and by which flag.
    pub fn unlinked_syclbin(&self) -> Option<&Flag<'a>> {
        let (flag, _) = self.set_by(Setting::Syclbin)?;
        matches!(flag.joined, "input" | "object").then_some(flag)
    }

    /// The switches that are on for the device code, each with its flag, in the order of those.
    pub fn switches(&self) -> Vec<(Switch, &Flag<'a>)> {
        let mut switches = Vec::new();
        // These two add their flag at the end of the line, so they turn nothing off.
        let (mut intel_debug, mut sample_profile) = (None, None);
        for flag in &self.flags {
            let Some((switch, on)) = flag.switch() else {
                continue;
            };
            let switched = on.then_some((switch, flag));
            match flag.meaning() {
                Meaning::IntelDebug => intel_debug = switched,
                Meaning::SampleProfile => sample_profile = switched,
                _ => {
                    intel_debug = intel_debug.filter(|_| switch != Switch::Debug);
                    switches.retain(|(earlier, _)| *earlier != switch);
                    switches.extend(switched);
                }
            }
        }
        for (switch, flag) in intel_debug.into_iter().chain(sample_profile) {
            switches.retain(|(earlier, _)| *earlier != switch);
            switches.push((switch, flag));
        }
        switches
    }

    /// The flags that could bear on forwarding in a way that is not followed.
    pub fn unmodelled(&self, vocabulary: Vocabulary) -> impl Iterator<Item = &Flag<'a>> {
        let is_community = vocabulary == Vocabulary::Community;
        let forwarded = self.forwarded.iter().map(|it| &it.flag);
        let flags = self
            .flags
            .iter()
            .chain(forwarded.filter(move |_| is_community));
        flags.filter(move |flag| match flag.meaning() {
            Meaning::Unmodelled | Meaning::Unknown | Meaning::Configuration => true,
            _ if is_community && !flag.is_modelled_for_community() => true,
            Meaning::ForDeviceCompiler => !is_community,
            Meaning::ForDevices | Meaning::ForOneArch => {
                !is_community && !flag.carries_harmless_flag()
            }
            Meaning::Targets if flag.name == OFFLOAD_TARGETS => {
                vocabulary == Vocabulary::OneApi || self.enables(Setting::OpenMp)
            }
            // Beside OpenMP, it selects that language's targets too.
            Meaning::AddArches => self.enables(Setting::OpenMp),
            // The objects then go into a program of their own.
            Meaning::Set(Setting::Syclbin, true) => {
                let sources = self.files.sources().count();
                self.makes_syclbin() && (1..self.files.inputs.len()).contains(&sources)
            }
            _ => false,
        })
    }
}

/// Whether `-Xarch_device` with such a flag does for the devices what the flag does alone.
fn is_followed_for_devices(meaning: Meaning) -> bool {
    use Meaning::*;
    matches!(
        meaning,
        Switch(..)
            | RegisterMode
            | DebugLevel(_)
            | DebugKind
            | Optimisation
            | Sanitize(_)
            | CodeGeneration
            | Macro
    )
}

impl Flag<'_> {
    /// Whether it gives devices a flag that could matter, in a way that is not followed.
    pub fn is_unfollowed_for_devices(&self) -> bool {
        let is_followed =
            || Flag::alone(self.value()).is_some_and(|it| is_followed_for_devices(it.meaning()));
        match self.meaning() {
            Meaning::ForDevices => !self.carries_harmless_flag() && !is_followed(),
            Meaning::ForOneArch => !self.carries_harmless_flag(),
            _ => false,
        }
    }
}
