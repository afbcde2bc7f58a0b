//! Reading the options of one compilation.

use std::fmt;

use fwdcheck_core::devices::OclocQuirk;
use fwdcheck_core::words::items;

use crate::options::{Argument, group};
use crate::{Ocloc, Refusal, device, numbers};

/// An option, other than the device and the option strings, that changes the binary.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting {
    pub option: &'static str,
    /// In one spelling: `-revision_id 0x3` has `3`.
    pub value: Option<String>,
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.option)?;
        self.value
            .iter()
            .try_for_each(|value| write!(f, " {value}"))
    }
}

/// Joins options as ocloc does.
pub fn append(options: &mut String, more: &str) {
    if options.is_empty() {
        options.reserve(96);
    } else if !options.ends_with(' ') {
        options.push(' ');
    }
    options.push_str(more);
}

/// What is the same for every device of a call.
#[derive(Default)]
pub struct Command<'a> {
    /// The last `-device`: where its value stands, and the value.
    pub device: Option<(usize, &'a str)>,
    /// Where the value of the last `-file` stands.
    pub input: Option<usize>,
    pub options: String,
    pub internal_options: String,
    /// Each `-device_options`: its keys with their commas, and its options.
    pub device_options: Vec<(&'a str, &'a str)>,
    pub revision: Option<i32>,
    pub address_mode: &'a str,
    pub asks_for_help: bool,
    pub stops_at_spirv: bool,
    pub reads_llvm: bool,
    /// Sorted, each option once.
    pub settings: Vec<Setting>,
    has_32_bit_pointers: bool,
    has_64_bit_pointers: bool,
    names_binary: bool,
    names_outputs: bool,
}

impl<'a> Command<'a> {
    /// Reads `words`, whose first has position 1. Those from `typed` on are ocloc's own additions.
    pub fn parse(ocloc: &Ocloc, words: &[&'a str], typed: usize) -> Result<Self, Refusal> {
        let mut command = Self::default();
        for argument in group(ocloc, words).take_while(|argument| argument.index < typed) {
            command.read(ocloc, &argument)?;
            if command.asks_for_help {
                return Ok(command);
            }
        }
        command.check_combination()?;
        Ok(command)
    }

    fn read(&mut self, ocloc: &Ocloc, argument: &Argument<'_, &'a str>) -> Result<(), Refusal> {
        if !argument.is_valid {
            return Err(invalid(ocloc, argument));
        }
        match (argument.name, argument.values) {
            ("-device", &[value]) => self.device = Some((argument.index + 1, value)),
            ("-file", _) => self.input = Some(argument.index + 1),
            ("-options", &[value]) => {
                if ocloc.has(OclocQuirk::LastOptionsWin) {
                    self.options.clear();
                }
                append(&mut self.options, value);
            }
            ("-device_options", &[keys, value]) => {
                items(keys, b',').try_for_each(|key| device::check_key(ocloc, key))?;
                self.device_options.push((keys, value));
            }
            ("-internal_options", &[value]) => append(&mut self.internal_options, value),
            (name @ "-cl-intel-greater-than-4GB-buffer-required", _) => {
                append(&mut self.internal_options, name);
            }
            ("-output" | "-output_no_suffix" | "-gen_file" | "-cpp_file", values) => {
                self.names_outputs |= values != [""];
            }
            ("-o", &[file]) => self.names_binary = !file.is_empty(),
            ("-32" | "-m32", _) => {
                self.has_32_bit_pointers = true;
                self.set("-32", None);
            }
            ("-64" | "-m64", _) => self.has_64_bit_pointers = true,
            ("-revision_id", &[value]) => {
                self.revision = Some(numbers::integer(value)?).filter(|revision| *revision != -1);
                self.choose("-revision_id", self.revision);
            }
            ("-config", &[value]) => self.set("-config", Some(hardware_config(value)?)),
            ("--format", &[value]) => {
                // A format that it does not know is ignored.
                let is_zebin =
                    ocloc.has(OclocQuirk::OtherFormats) && value.eq_ignore_ascii_case("zebin");
                self.choose("--format", is_zebin.then_some("zebin"));
            }
            ("-stateful_address_mode", &[mode]) => {
                self.address_mode = mode;
                self.choose("-stateful_address_mode", unless_default(mode));
            }
            ("-heapless_mode", &[mode @ ("enable" | "disable" | "default")]) => {
                self.choose("-heapless_mode", unless_default(mode));
            }
            ("-heapless_mode", _) => return Err(unusable("Invalid heapless mode.")),
            ("-spec_const", &[file]) => {
                self.choose("-spec_const", Some(file).filter(|file| !file.is_empty()))
            }
            ("-exclude_ir", _) => self.set("-exclude_ir", None),
            ("-force_stos_opt", _) => self.set("-force_stos_opt", None),
            ("-spirv_input", _) => self.reads_llvm = false,
            ("-llvm_input", _) => self.reads_llvm = !ocloc.has(OclocQuirk::LlvmInputIgnored),
            ("-spv_only", _) => self.stops_at_spirv = true,
            ("--help" | "-h", _) => self.asks_for_help = true,
            // The rest decides only which files are written, and what is printed.
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, option: &'static str, value: Option<String>) {
        let setting = Setting { option, value };
        match self
            .settings
            .binary_search_by_key(&option, |setting| setting.option)
        {
            Ok(place) => self.settings[place] = setting,
            Err(place) => self.settings.insert(place, setting),
        }
    }

    /// Sets an option's value, or with none goes back to the default.
    fn choose(&mut self, option: &'static str, value: Option<impl ToString>) {
        match value {
            Some(value) => self.set(option, Some(value.to_string())),
            None => self.settings.retain(|setting| setting.option != option),
        }
    }

    fn check_combination(&self) -> Result<(), Refusal> {
        let mode = self.address_mode;
        Err(if self.names_binary && self.names_outputs {
            unusable(
                "options: -gen_file/-cpp_file/-output_no_suffix/-output cannot be used with -o",
            )
        } else if !matches!(mode, "" | "default" | "bindless" | "bindful") {
            unusable(&format!("-stateful_address_mode value: {mode} is invalid"))
        } else if mode == "bindful" && self.internal_options.contains("-cl-intel-use-bindless") {
            unusable(
                "option -stateful_address_mode cannot be used with internal_options containing \"-cl-intel-use-bindless\"",
            )
        } else if self.has_32_bit_pointers && self.has_64_bit_pointers {
            unusable("Cannot compile for 32-bit and 64-bit, please choose one.")
        } else {
            return Ok(());
        })
    }
}

pub fn unusable(reason: &str) -> Refusal {
    Refusal::Unusable(format!("Error: {reason}"))
}

fn unless_default(mode: &str) -> Option<&str> {
    Some(mode).filter(|mode| !matches!(*mode, "" | "default"))
}

fn invalid(ocloc: &Ocloc, argument: &Argument<'_, &str>) -> Refusal {
    match argument.name {
        // These two read past the end of the list.
        "--format" => Refusal::Crash("--format without a value"),
        name @ "-stateful_address_mode" if crate::arity(ocloc, name).is_some() => {
            Refusal::Crash("-stateful_address_mode without a value")
        }
        word => Refusal::InvalidOption {
            position: argument.index + 1,
            word: word.to_owned(),
        },
    }
}

/// `slices x subslices x units`, whose running product must fit 16 bits.
fn hardware_config(value: &str) -> Result<String, Refusal> {
    let invalid = || unusable("Invalid config.");
    let mut counts = [0; 3];
    let mut rest = value;
    let mut units = 1;
    for (index, count) in counts.iter_mut().enumerate() {
        let text;
        (text, rest) = match index {
            2 => (rest, ""),
            _ => rest.split_once('x').ok_or_else(invalid)?,
        };
        *count = u16::try_from(numbers::unsigned(text)?).map_err(|_| invalid())?;
        units = count.checked_mul(units).ok_or_else(invalid)?;
    }
    match counts {
        [0, 0, 0] => Err(invalid()),
        [slices, subslices, units] => Ok(format!("{slices}x{subslices}x{units}")),
    }
}
