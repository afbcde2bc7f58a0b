//! The wrapper's command line. What it does not know belongs to the host linker.

use fwdcheck_core::address::Addressed;
use fwdcheck_core::dialect::{Carried, Dialect, IMPLIED_OPTION};
use fwdcheck_core::words::cut;
use fwdcheck_core::{Arg, Quirks};

use crate::backend::implied::Implied;
use crate::backend::libraries::Sanitizer;
use crate::post_link::SplitMode;
use crate::wrapper::WrapperError;

#[derive(Debug, Default)]
pub(crate) struct Arguments<'a> {
    /// For the dialect to read.
    pub carried: Vec<Carried<'a>>,
    pub implying_flags: Vec<&'a str>,
    pub sanitizer: Option<Sanitizer>,
    pub translator: Vec<Addressed<'a>>,
    pub post_link: Vec<Addressed<'a>>,
    /// Set if post-link runs as a library, with no process.
    pub post_link_library: Option<SplitMode>,
    /// The driver's choice of libraries, without extensions.
    pub libraries: Vec<&'a str>,
    pub arches_to_extract: Vec<&'a str>,
    /// The inputs that stand after `--whole-archive`.
    pub whole_archives: foldhash::HashSet<&'a str>,
    pub windows_host: bool,
    pub device_link: bool,
    pub finishes_aot_only: bool,
    pub makes_syclbin: bool,
    pub has_thin_lto: bool,
    pub allows_image_dependencies: bool,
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

/// The input files on a wrapper's command line, in order.
pub fn input_files(args: &[Arg]) -> Vec<&str> {
    let previous = [""].into_iter().chain(args.iter().map(Arg::as_ref));
    let inputs = args
        .iter()
        .zip(previous)
        .filter(|(arg, previous)| !arg.starts_with('-') && !SEPARATE.contains(previous));
    inputs.map(|(arg, _)| &**arg).collect()
}

impl<'a> Arguments<'a> {
    pub fn parse(args: &'a [Arg], quirks: Quirks) -> Result<Self, WrapperError> {
        let mut parsed = Self {
            output: "a.out",
            carried: Vec::with_capacity(args.len()),
            ..Self::default()
        };
        let (mut as_tool, mut as_library, mut split_mode) = (false, false, None);
        let mut args = args.iter();
        let mut is_whole = false;
        while let Some(arg) = args.next() {
            is_whole = fwdcheck_core::flags::takes_whole_archives(is_whole, arg);
            // Each option takes one dash or two.
            let Some(option) = arg.strip_prefix("--").or(arg.strip_prefix('-')) else {
                parsed.whole_archives.extend(is_whole.then_some(&**arg));
                continue;
            };
            let with_value = cut(option, b'=');
            let (name, value) = with_value.unwrap_or((option, ""));
            match name {
                "o" => parsed.output = args.next().map_or(parsed.output, Arg::as_ref),
                "llvm-spirv-options" => parsed.translator.push(Addressed::parse(value)),
                "sycl-post-link-options" => parsed.post_link.push(Addressed::parse(value)),
                "sycl-implied-option" => parsed.read_implying_flag(value)?,
                "sycl-device-libraries" => parsed
                    .libraries
                    .extend(value.split(',').filter_map(|file| file.split('.').next())),
                "should-extract" => parsed.arches_to_extract.push(value),
                "host-triple" => parsed.windows_host = value.contains("windows"),
                "sycl-device-link" => parsed.device_link = true,
                "sycl-finish-aot" => parsed.finishes_aot_only = true,
                "syclbin" => parsed.makes_syclbin = true,
                "sycl-thin-lto" => parsed.has_thin_lto = true,
                "sycl-allow-device-image-dependencies" => parsed.allows_image_dependencies = true,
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
                _ if let Some(carried) = with_value.and_then(|_| Carried::new(name, value)) => {
                    if let Some((removed, replacement)) = Dialect::of(quirks).retired(&carried) {
                        return Err(WrapperError::RemovedOption {
                            removed,
                            replacement,
                        });
                    }
                    parsed.carried.push(carried);
                }
                _ => {}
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
                option: IMPLIED_OPTION,
                value: flag.to_owned(),
            });
        }
        Ok(())
    }
}
