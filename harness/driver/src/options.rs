//! The command line, sorted into what the driver acts on.

use fwdcheck_backend::implied::{Implied, REGISTER_MODE_FLAG, RegisterMode, Switch};
use fwdcheck_backend::libraries::Sanitizer;
use fwdcheck_post_link::{Settings, SplitMode};
use fwdcheck_trace::command_line::{self, Arg, Files, InputKind};
use fwdcheck_trace::{OffloadModel, Quirk, Quirks};

use crate::DriverError;
use crate::routing::Forwarded;

/// One `--offload-arch=` or `--no-offload-arch=`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ArchFlag<'a> {
    pub list: &'a str,
    pub removes: bool,
}

#[derive(Debug)]
pub(crate) struct Options<'a> {
    pub sycl: bool,
    pub model: OffloadModel,
    pub windows_host: bool,
    pub files: Files<'a>,
    /// The step stops before there is an object to put device code in.
    pub no_object: bool,
    /// The value of each `-fsycl-targets=`.
    pub target_lists: Vec<&'a str>,
    pub arch_flags: Vec<ArchFlag<'a>>,
    pub forwarded: Vec<Forwarded<'a>>,
    pub implied: Implied,
    /// The last `-g` flag is one that only the AOT targets ignore.
    pub debugs_jit_only: bool,
    /// An item of the last register mode flag that is none; an error only where the mode is used.
    pub bad_register_mode: Option<&'a str>,
    pub sanitizer: Option<Sanitizer>,
    pub device_link: bool,
    pub relocatable_device_code: bool,
    pub compress: bool,
    pub default_spec_consts: bool,
    pub split: Option<SplitMode>,
    pub optimisation: Option<&'a str>,
    /// Some flag chose the amount of debug information, if only `-g0`.
    pub chose_debug_level: bool,
    /// `-g`, `-O`, `-flto` and `-v` flags, as a driver repeats them to the wrapper.
    pub generic_flags: Vec<&'a str>,
    /// What is meant for the linker wrapper itself: `-Wl,`, `-Xlinker`, `-Xoffload-linker`.
    pub wrapper_args: Vec<String>,
}

impl<'a> Options<'a> {
    pub fn parse(args: &'a [String], quirks: Quirks) -> Result<Self, DriverError> {
        let mut options = Self {
            sycl: false,
            model: OffloadModel::of_step(args),
            windows_host: false,
            files: Files::of(args),
            no_object: false,
            target_lists: Vec::new(),
            arch_flags: Vec::new(),
            forwarded: Vec::new(),
            implied: Implied::default(),
            debugs_jit_only: false,
            bad_register_mode: None,
            sanitizer: None,
            device_link: false,
            relocatable_device_code: true,
            compress: false,
            default_spec_consts: false,
            split: None,
            optimisation: None,
            chose_debug_level: false,
            generic_flags: Vec::new(),
            wrapper_args: Vec::new(),
        };
        for arg in command_line::scan(args) {
            match arg {
                Arg::Flag(flag) => options.read_flag(flag, quirks)?,
                Arg::Valued {
                    name,
                    value: Some(value),
                } => options.read_valued(name, value, quirks)?,
                Arg::Valued { name, value: None } => {
                    return Err(DriverError::MissingValue(name.to_owned()));
                }
                Arg::Input(_) => {}
            }
        }
        Ok(options)
    }

    fn read_valued(
        &mut self,
        name: &'a str,
        value: &'a str,
        quirks: Quirks,
    ) -> Result<(), DriverError> {
        match name {
            "-Xarch_device" if value.starts_with("-fsanitize=") => self.read_flag(value, quirks)?,
            "-Xlinker" => self.wrapper_args.push(value.to_owned()),
            "-target" => self.windows_host = value.contains("windows"),
            "-debug" => self.implied.set(Switch::Debug, value != "none"),
            _ => match name.strip_prefix("-Xoffload-linker") {
                Some("") => self.wrapper_args.push(format!("--device-linker={value}")),
                Some(triple) => {
                    let triple = triple.trim_start_matches('-');
                    self.wrapper_args
                        .push(format!("--device-linker={triple}={value}"));
                }
                None => self.forwarded.extend(Forwarded::separate(name, value)),
            },
        }
        Ok(())
    }

    fn read_flag(&mut self, flag: &'a str, quirks: Quirks) -> Result<(), DriverError> {
        let has_precision_flags = !quirks.has(Quirk::NoPrecisionFlags);
        match flag {
            "-fsycl" => self.sycl = true,
            "-fno-sycl" => self.sycl = false,
            "-E" | "-M" | "-MM" | "-fsyntax-only" | "-fsycl-device-only" => self.no_object = true,
            "-fsycl-link" => self.device_link = true,
            "-fsycl-rdc" | "-fgpu-rdc" => self.relocatable_device_code = true,
            "-fno-sycl-rdc" | "-fno-gpu-rdc" => self.relocatable_device_code = false,
            "--offload-compress" => self.compress = true,
            "-fsycl-add-default-spec-consts-image" => self.default_spec_consts = true,
            "-fsycl-device-code-split" => self.split = Some(SplitMode::Auto),
            "-fno-target-export-symbols" => self.implied.set(Switch::ExportSymbols, false),
            "-fsycl-fp32-prec-sqrt" => self
                .implied
                .set(Switch::PreciseSquareRoot, has_precision_flags),
            "-flto" | "-flto=full" | "-ipo" => self.generic_flags.push("-flto=full"),
            "-v" => self.generic_flags.push(flag),
            "-fast" => self.read_optimisation("-Ofast"),
            "-O" => self.read_optimisation("-O2"),
            "-gline-tables-only" | "-g1"
                if self.model == OffloadModel::Old && quirks.has(Quirk::LineTablesForHostOnly) =>
            {
                self.debugs_jit_only = true;
            }
            "-fintelfpga" | "-fsycl-link=early" | "-fsycl-link=image" => {
                return Err(refuse_fpga(flag, quirks));
            }
            _ if !has_precision_flags && flag.contains("offload-fp32-prec-") => {
                return Err(DriverError::UnknownArgument(flag.to_owned()));
            }
            // What is left of a backend value that lost its quotes; clang would take most other words.
            _ if flag.starts_with("-ze-")
                || matches!(flag, "-internal_options" | "-revision_id" | "-q") =>
            {
                return Err(DriverError::UnknownArgument(flag.to_owned()));
            }
            _ if flag.starts_with("-O") => self.read_optimisation(flag),
            _ if flag.starts_with("-g") => self.read_debug(flag),
            _ => match Switch::of_flag(flag) {
                Some(switch) => self.implied.set(switch, true),
                None => return self.read_joined(flag),
            },
        }
        Ok(())
    }

    fn read_joined(&mut self, flag: &'a str) -> Result<(), DriverError> {
        if let Some(list) = flag.strip_prefix("-fsycl-targets=") {
            self.target_lists.push(list);
        } else if let Some(list) = flag.strip_prefix("--offload-arch=") {
            self.arch_flags.push(ArchFlag {
                list,
                removes: false,
            });
        } else if let Some(list) = flag.strip_prefix("--no-offload-arch=") {
            self.arch_flags.push(ArchFlag {
                list,
                removes: true,
            });
        } else if let Some(items) = flag.strip_prefix(REGISTER_MODE_FLAG) {
            self.implied.register_modes =
                items.split(',').filter_map(RegisterMode::parse).collect();
            self.bad_register_mode = items
                .split(',')
                .find(|item| RegisterMode::parse(item).is_none());
        } else if let Some(mode) = flag.strip_prefix("-fsycl-device-code-split=") {
            self.split = Some(split_mode(mode)?);
        } else if let Some(host) = flag.strip_prefix("--target=") {
            self.windows_host = host.contains("windows");
        } else if let Some(args) = flag.strip_prefix("-Wl,") {
            self.wrapper_args.extend(args.split(',').map(str::to_owned));
        } else if flag.starts_with("-fsanitize=") {
            self.sanitizer = Sanitizer::of_flag(flag).or(self.sanitizer);
        } else {
            self.forwarded.extend(Forwarded::joined(flag));
        }
        Ok(())
    }

    fn read_optimisation(&mut self, flag: &'a str) {
        self.implied.set(Switch::NoOptimisation, flag == "-O0");
        self.optimisation = Some(flag);
        self.generic_flags.push(flag);
    }

    /// Only a flag that sets the amount or the format of debug information turns it on.
    fn read_debug(&mut self, flag: &'a str) {
        let kind = &flag["-g".len()..];
        let is_level = matches!(
            kind,
            "0" | "1" | "2" | "3" | "line-tables-only" | "line-directives-only" | "mlt"
        );
        let is_format = kind.is_empty()
            || ["gdb", "lldb", "dwarf", "sce", "full"]
                .iter()
                .any(|name| kind.starts_with(name));
        if is_level || is_format {
            self.implied.set(Switch::Debug, kind != "0");
            self.debugs_jit_only = false;
            self.chose_debug_level = true;
        }
        if !is_level && !kind.starts_with("cc-") {
            self.generic_flags.push(flag);
        }
    }

    pub fn check_files(&self) -> Result<(), DriverError> {
        let files = &self.files;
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

    /// The items of the `-fsycl-targets=` that counts: the last.
    pub fn listed_targets(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.target_lists
            .last()
            .copied()
            .into_iter()
            .flat_map(list_items)
    }

    pub fn post_link_settings(&self, quirks: Quirks) -> Settings<'a> {
        let optimisation = match self.optimisation {
            None if quirks.has(Quirk::IntelDriver) && self.implied.has(Switch::Debug) => "-O0",
            Some("-Og") => "-O1",
            Some("-Ofast") => "-O3",
            Some(level @ ("-O1" | "-O3" | "-Os" | "-Oz")) => level,
            _ => "-O2",
        };
        Settings {
            split: self.split,
            optimisation,
        }
    }
}

/// The items of a comma-separated option; clang skips empty ones.
pub(crate) fn list_items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|item| !item.is_empty())
}

pub(crate) fn refuse_fpga(flag: &str, quirks: Quirks) -> DriverError {
    if quirks.has(Quirk::FpgaTargets) {
        DriverError::FpgaNotModelled
    } else {
        DriverError::Removed(flag.to_owned())
    }
}

fn split_mode(name: &str) -> Result<SplitMode, DriverError> {
    match name {
        "auto" => Ok(SplitMode::Auto),
        "per_kernel" => Ok(SplitMode::Kernel),
        "per_source" => Ok(SplitMode::Source),
        "off" => Ok(SplitMode::None),
        _ => Err(DriverError::InvalidValue {
            option: "-fsycl-device-code-split=",
            value: name.to_owned(),
        }),
    }
}
