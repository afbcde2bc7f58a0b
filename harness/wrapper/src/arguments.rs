//! The wrapper's command line. What it does not know belongs to the host linker.

use fwdcheck_backend::implied::Implied;
use fwdcheck_backend::libraries::Sanitizer;
use fwdcheck_post_link::SplitMode;
use fwdcheck_trace::{Quirk, Quirks};

use crate::WrapperError;
use crate::address::Addressed;

/// The strings of the tool-argument dialect. The last of each counts.
#[derive(Debug, Default)]
pub(crate) struct ToolArgs<'a> {
    pub gpu: &'a str,
    pub cpu: &'a str,
    pub jit_compile: &'a str,
    pub jit_link: &'a str,
}

#[derive(Debug, Default)]
pub(crate) struct Arguments<'a> {
    pub device_compiler: Vec<Addressed<'a>>,
    pub device_linker: Vec<Addressed<'a>>,
    pub tool_args: ToolArgs<'a>,
    pub implying_flags: Vec<&'a str>,
    pub sanitizer: Option<Sanitizer>,
    pub translator: Vec<Addressed<'a>>,
    pub post_link: Vec<Addressed<'a>>,
    /// Set if post-link runs as a library, with no process.
    pub post_link_library: Option<SplitMode>,
    /// The driver's choice of libraries, without extensions.
    pub libraries: Vec<&'a str>,
    pub arches_to_extract: Vec<&'a str>,
    pub whole_archives: bool,
    pub windows_host: bool,
    pub device_link: bool,
    pub finishes_aot_only: bool,
    pub has_single_dash_compress: bool,
    pub output: &'a str,
}

/// Host linker options whose next argument is no input file.
const SEPARATE: [&str; 9] = [
    "-o",
    "--output",
    "-m",
    "-L",
    "-l",
    "-z",
    "-dynamic-linker",
    "-rpath",
    "-soname",
];

pub(crate) fn input_files(args: &[String]) -> Vec<&str> {
    let previous = [""].into_iter().chain(args.iter().map(String::as_str));
    let inputs = args
        .iter()
        .zip(previous)
        .filter(|(arg, previous)| !arg.starts_with('-') && !SEPARATE.contains(previous));
    inputs.map(|(arg, _)| arg.as_str()).collect()
}

impl<'a> Arguments<'a> {
    pub fn parse(args: &'a [String], quirks: Quirks) -> Result<Self, WrapperError> {
        let mut parsed = Self {
            output: "a.out",
            ..Self::default()
        };
        let (mut as_tool, mut as_library, mut split_mode) = (false, false, None);
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            // Each option takes one dash or two.
            let Some(option) = arg.strip_prefix("--").or(arg.strip_prefix('-')) else {
                continue;
            };
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            match name {
                "o" => parsed.output = args.next().map_or(parsed.output, String::as_str),
                "device-compiler" => parsed.device_compiler.push(Addressed::parse(value)),
                "device-linker" => parsed.device_linker.push(Addressed::parse(value)),
                "llvm-spirv-options" => parsed.translator.push(Addressed::parse(value)),
                "sycl-post-link-options" => parsed.post_link.push(Addressed::parse(value)),
                "sycl-implied-option" => parsed.read_implying_flag(value)?,
                "sycl-device-libraries" => parsed
                    .libraries
                    .extend(value.split(',').filter_map(|file| file.split('.').next())),
                "should-extract" => parsed.arches_to_extract.push(value),
                "whole-archive" => parsed.whole_archives = true,
                "host-triple" => parsed.windows_host = value.contains("windows"),
                "sycl-device-link" => parsed.device_link = true,
                "sycl-finish-aot" => parsed.finishes_aot_only = true,
                "compress" => parsed.has_single_dash_compress |= !arg.starts_with("--"),
                "use-sycl-post-link-tool" => as_tool = true,
                "no-use-sycl-post-link-tool" => as_library = true,
                "sycl-module-split-mode" => {
                    let invalid = || WrapperError::InvalidValue {
                        option: "--sycl-module-split-mode=",
                        value: value.to_owned(),
                    };
                    split_mode = Some(SplitMode::named(value).ok_or_else(invalid)?);
                }
                _ => parsed.read_tool_arg(name, value, quirks)?,
            }
        }
        if as_tool && as_library {
            return Err(WrapperError::BothPostLinkModes);
        }
        if split_mode.is_some() && !as_library {
            return Err(WrapperError::SplitModeInToolMode);
        }
        parsed.post_link_library = as_library.then(|| split_mode.unwrap_or(SplitMode::Auto));
        Ok(parsed)
    }

    fn read_implying_flag(&mut self, flag: &'a str) -> Result<(), WrapperError> {
        if let Some(sanitizer) = Sanitizer::of_flag(flag) {
            self.sanitizer = Some(sanitizer);
        } else if Implied::default().add_flag(flag) {
            self.implying_flags.push(flag);
        } else {
            return Err(WrapperError::InvalidValue {
                option: "--sycl-implied-option=",
                value: flag.to_owned(),
            });
        }
        Ok(())
    }

    fn read_tool_arg(
        &mut self,
        name: &str,
        value: &'a str,
        quirks: Quirks,
    ) -> Result<(), WrapperError> {
        let args = &mut self.tool_args;
        let (slot, removed, replacement) = match name {
            "gpu-tool-arg" => (
                &mut args.gpu,
                "--gpu-tool-arg=",
                "--device-compiler=sycl:spir64_gen-unknown-unknown=",
            ),
            "cpu-tool-arg" => (
                &mut args.cpu,
                "--cpu-tool-arg=",
                "--device-compiler=sycl:spir64_x86_64-unknown-unknown=",
            ),
            "sycl-backend-compile-options" => (
                &mut args.jit_compile,
                "--sycl-backend-compile-options=",
                "--device-compiler=sycl:spir64-unknown-unknown=",
            ),
            "sycl-target-link-options" => (
                &mut args.jit_link,
                "--sycl-target-link-options=",
                "--device-linker=sycl:spir64-unknown-unknown=",
            ),
            _ => return Ok(()),
        };
        if !quirks.has(Quirk::ToolArgDialect) {
            return Err(WrapperError::RemovedOption {
                removed,
                replacement,
            });
        }
        *slot = value;
        Ok(())
    }
}
