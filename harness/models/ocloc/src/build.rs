//! A whole call of ocloc: one compilation, or one for each device of a fat binary.

use std::mem;

use fwdcheck_core::devices::{IpVersion, OclocQuirk, Product};
use fwdcheck_core::words::items;

use crate::command::{Command, Setting, append, unusable};
use crate::options::{DRIVER_ARGUMENTS, arity, names_input};
use crate::{Ocloc, Oracle, Refusal, device, device_set, group, vector_compiler};

/// Lists multiply options, by devices and by keys.
const MAX_OPTION_BYTES: usize = 64 << 20;
const TOO_MANY_OPTIONS: Refusal = Refusal::Limit("64 MiB of options over all devices");

/// Devices from this architecture on have no heaps, and so no bindful addressing.
const FIRST_HEAPLESS_ARCHITECTURE: u32 = 35;

/// Everything that one device is compiled with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Build {
    pub ip: IpVersion,
    /// As the binary records them: `-options`, then the device's `-device_options`.
    pub options: String,
    /// Without those that ocloc adds by itself for the device.
    pub internal_options: String,
    /// Sorted, each option once, defaults left out.
    pub settings: Vec<Setting>,
    /// The name of its member, if it is in a fat archive.
    pub member: Option<Member>,
}

/// What a fat archive files a binary under, and so which GPUs look at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Member {
    Version,
    /// The list names a whole product, such as `bmg`.
    Product(Product),
}

impl Member {
    fn of(typed: &str, ip: IpVersion) -> Self {
        ip.product()
            .filter(|it| it.name() == typed)
            .map_or(Self::Version, Self::Product)
    }
}

impl Build {
    /// Whether the binary carries the SPIR-V that it was built from.
    pub fn has_ir(&self) -> bool {
        self.settings.iter().all(|it| it.option != "-exclude_ir")
    }
}

/// What `ocloc ARGS` builds from a SPIR-V file, in the order of the fat binary.
///
/// Arguments without a `-file` are taken to follow [`DRIVER_ARGUMENTS`]. No file is read. The list
/// is empty only after `--help`.
pub fn compile<S: AsRef<str>>(ocloc: &Ocloc, args: &[S]) -> Result<Vec<Build>, Refusal> {
    let mut words = Vec::with_capacity(DRIVER_ARGUMENTS.len() + args.len() + 1);
    if !names_input(ocloc, args) {
        words.extend(DRIVER_ARGUMENTS);
    }
    words.extend(args.iter().map(AsRef::as_ref));
    if let Some(oracle) = ocloc.oracle() {
        return ask(oracle, ocloc, &words);
    }
    // The first -device decides, even where it is the value of another option.
    match words
        .windows(2)
        .find(|pair| pair[0] == "-device")
        .map(|pair| pair[1])
    {
        Some(first) if device::usual(ocloc, first).is_some() => compile_single(ocloc, &words),
        Some(first) if device_set::is_fat(ocloc, first) => compile_fat(ocloc, words),
        Some(first) if !ocloc.has(OclocQuirk::NoOlderOcloc) => {
            device_set::unchecked_version(first)?;
            compile_single(ocloc, &words)
        }
        _ => compile_single(ocloc, &words),
    }
}

/// The devices that `-device VALUE` builds when it is the only `-device`.
pub fn select_devices(ocloc: &Ocloc, value: &str) -> Result<Vec<IpVersion>, Refusal> {
    if ocloc.oracle().is_some() {
        let builds = compile(ocloc, &["-device", value])?;
        return Ok(builds.into_iter().map(|build| build.ip).collect());
    }
    let resolve = |member| device::resolve(ocloc, member, None);
    if let Some(ip) = device::usual(ocloc, value) {
        Ok(vec![ip])
    } else if device_set::is_fat(ocloc, value) {
        device_set::expand(ocloc, value)?
            .into_iter()
            .map(resolve)
            .collect()
    } else {
        Ok(vec![resolve(value)?])
    }
}

/// A binary records its device and its options. The rest is as the model reads the options it knows.
fn ask(oracle: &dyn Oracle, ocloc: &Ocloc, words: &[&str]) -> Result<Vec<Build>, Refusal> {
    let built = oracle.ask(words).map_err(Refusal::Unusable)?;
    let known = group(ocloc, words).filter(|it| it.is_valid && it.name != "-device_options");
    let known = known.flat_map(|it| &words[it.index..=it.index + it.values.len()]);
    let known: Vec<_> = known.copied().collect();
    let command = Command::parse(ocloc, &known, known.len()).unwrap_or_default();
    // A binary in the format before zebin does not name its device.
    let named = || {
        let (_, typed) = command.device?;
        let mut releases = [ocloc].into_iter().chain(Ocloc::models().iter());
        releases.find_map(|it| device::resolve(it, typed, None).ok())
    };
    let list = command
        .device
        .map(|(_, it)| it)
        .filter(|it| device_set::is_fat(ocloc, it));
    let member = |list: &str, ip: IpVersion| {
        list.split(',')
            .map(|it| Member::of(it, ip))
            .find(|it| *it != Member::Version)
    };
    let build = |(ip, options): (Option<IpVersion>, String)| Build {
        member: list.map(|list| {
            ip.and_then(|ip| member(list, ip))
                .unwrap_or(Member::Version)
        }),
        ip: ip.or_else(named).unwrap_or(IpVersion::from_bits(0)),
        options,
        internal_options: command.internal_options.clone(),
        settings: command.settings.clone(),
    };
    Ok(built.into_iter().map(build).collect())
}

fn compile_single(ocloc: &Ocloc, words: &[&str]) -> Result<Vec<Build>, Refusal> {
    let mut command = Command::parse(ocloc, words, words.len())?;
    if command.asks_for_help && !ocloc.has(OclocQuirk::HelpCompiles) {
        return Ok(Vec::new());
    }
    let typed = command.device.map_or("", |(_, value)| value);
    let options = mem::take(&mut command.options);
    Ok(vec![build(ocloc, &command, typed, options)?])
}

fn compile_fat(ocloc: &Ocloc, mut words: Vec<&str>) -> Result<Vec<Build>, Refusal> {
    let scan = FatScan::of(ocloc, &words);
    let place = scan.device.ok_or(Refusal::NoDeviceForFatBinary)?;
    let members = device_set::expand(ocloc, words[place])?;
    let typed = words.len();
    if !scan.excludes_ir {
        // A last option that lacks its value takes this one.
        words.push("-exclude_ir");
    }
    let command = Command::parse(ocloc, &words, typed)?;
    if !scan.excludes_ir && scan.input != command.input && !command.asks_for_help {
        // The fat binary gets a copy of the input, by the name that the first look found.
        return Err(Refusal::Unusable(
            "Error! Couldn't read input file!".to_owned(),
        ));
    }
    let mut bytes = 0;
    let build_member = |member| {
        let typed = match command.device {
            Some((parsed, _)) if parsed == place => member,
            other => other.map_or("", |(_, value)| value),
        };
        let mut build = build(ocloc, &command, typed, command.options.clone())?;
        build.member = Some(Member::of(member, build.ip));
        bytes += build.options.len() + build.internal_options.len();
        (bytes <= MAX_OPTION_BYTES)
            .then_some(build)
            .ok_or(TOO_MANY_OPTIONS)
    };
    let mut builds = members
        .into_iter()
        .map(build_member)
        .collect::<Result<Vec<_>, _>>()?;
    builds.retain(|build| !device::is_legacy(ocloc, build.ip));
    Ok(builds)
}

/// ocloc's first look at a fat build's arguments. It knows only some options, and so may take the
/// value of another for one of them.
#[derive(Default)]
struct FatScan {
    /// Where the value of the last `-device` stands.
    device: Option<usize>,
    /// Likewise for `-file`.
    input: Option<usize>,
    excludes_ir: bool,
}

impl FatScan {
    fn of(ocloc: &Ocloc, words: &[&str]) -> Self {
        let mut scan = Self::default();
        let mut index = 0;
        while let Some(&word) = words.get(index) {
            let values = match word {
                "-device" | "-device_options" | "-file" | "-output" | "-o" | "-out_dir" => {
                    arity(ocloc, word).filter(|arity| index + arity < words.len())
                }
                _ => None,
            };
            index += values.unwrap_or(0);
            match (word, values) {
                ("-device", Some(_)) => scan.device = Some(index),
                ("-file", Some(_)) => scan.input = Some(index),
                _ => {}
            }
            scan.excludes_ir |= word == "-exclude_ir";
            index += 1;
        }
        scan
    }
}

fn build(
    ocloc: &Ocloc,
    command: &Command,
    typed: &str,
    mut options: String,
) -> Result<Build, Refusal> {
    if command.asks_for_help {
        return Err(Refusal::Unusable(
            "Build failed after the help text".to_owned(),
        ));
    }
    if command.stops_at_spirv {
        return Err(Refusal::Crash("-spv_only with SPIR-V input"));
    }
    if typed.is_empty() {
        return Err(Refusal::NoDevice);
    }
    let ip = device::resolve(ocloc, typed, command.revision)?;
    // Each library knows the names of its own devices alone.
    let keys = command
        .device_options
        .iter()
        .flat_map(|(keys, _)| items(keys, b','));
    for key in ocloc
        .has(OclocQuirk::LegacyLibrary)
        .then_some(keys)
        .into_iter()
        .flatten()
    {
        let named = device::resolve(ocloc, key, None)?;
        if device::is_legacy(ocloc, named) != device::is_legacy(ocloc, ip) {
            return Err(Refusal::UnknownDeviceOptionsKey(key.to_owned()));
        }
    }
    if command.address_mode == "bindful" && ip.architecture() >= FIRST_HEAPLESS_ARCHITECTURE {
        return Err(unusable(
            "bindful addressing mode is not supported on this device (heapless platform). Use bindless or default mode.",
        ));
    }
    if command.reads_llvm {
        return Err(Refusal::Backend("Parsing llvm module failed!".to_owned()));
    }
    if !command.device_options.is_empty() {
        append_device_options(ocloc, command, typed, &mut options)?;
    }
    vector_compiler::check(ocloc.release, &options)?;
    Ok(Build {
        member: None,
        ip,
        options,
        internal_options: command.internal_options.clone(),
        settings: command.settings.clone(),
    })
}

fn append_device_options(
    ocloc: &Ocloc,
    command: &Command,
    typed: &str,
    options: &mut String,
) -> Result<(), Refusal> {
    for wanted in device::matching_keys(ocloc, typed, command.revision)? {
        for (keys, more) in &command.device_options {
            for _ in items(keys, b',').filter(|key| *key == wanted) {
                append(options, more);
                if options.len() > MAX_OPTION_BYTES {
                    return Err(TOO_MANY_OPTIONS);
                }
            }
        }
    }
    Ok(())
}
