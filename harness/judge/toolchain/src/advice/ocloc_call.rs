//! Why ocloc refuses a call.

use fwdcheck_core::devices::chip_of_card;
use fwdcheck_core::flags::{Flag, Meaning};
use fwdcheck_core::nearest;
use fwdcheck_ocloc::{Ocloc, Refusal, compile, known_options};
use fwdcheck_rules::{Detail, Finding, Repair, Rule};

use crate::advice::device::{LEGACY_FIX, RETAIL_NAME, is_legacy, mistake_in};

/// Nothing if ocloc builds with these arguments.
pub fn of_ocloc_call(args: &[String], ocloc: &Ocloc) -> Option<Finding> {
    let refusal = compile(ocloc, args).err()?;
    let is_device = |(at, _): &(usize, &String)| *at > 0 && args[at - 1] == "-device";
    let devices = args.iter().enumerate().filter(is_device);
    let mut of_devices = devices.filter_map(|(at, _)| of_device(&args[at..], ocloc));
    of_devices
        .next_back()
        .or_else(|| Some(of_refusal(&refusal, args, ocloc)))
}

/// Of a call as ocloc prints it after "Command was:". That has lost its quotes, so only the device is certain.
pub fn of_ocloc_echo(args: &[String], ocloc: &Ocloc) -> Option<Finding> {
    let at = args.iter().rposition(|it| it == "-device")?;
    of_device(args.get(at + 1..=at + 1)?, ocloc)
}

/// `words` start with the value of a `-device`.
fn of_device(words: &[String], ocloc: &Ocloc) -> Option<Finding> {
    let length = 1 + words[1..]
        .iter()
        .take_while(|it| !it.starts_with('-'))
        .count();
    let typed = words[..length].join(" ");
    let refused = |why: &str| {
        let message = format!("ocloc refuses `-device {typed}`: {why}");
        Finding::error(Rule::UnknownDevice, message).about(format!("-device {typed}"))
    };
    let mended = |advice: Finding, meant: &str| {
        let advice = advice.with_fix(format!("write `-device {meant}`"));
        advice.repaired_by(Repair::replace(&typed, meant))
    };
    if let Some(chip) = chip_of_card(&typed).filter(|_| typed.contains(' ')) {
        return Some(mended(refused(RETAIL_NAME), chip));
    }
    let items = typed.split([',', ' ', ';']).filter(|it| !it.is_empty());
    let items: Vec<_> = items.map(|it| it.trim_matches(['"', '\''])).collect();
    let check = |item| (item, mistake_in(item, items.len() > 1, ocloc));
    let checked = Vec::from_iter(items.iter().copied().map(check));
    let first = checked
        .iter()
        .find_map(|(item, it)| Some((item, it.as_ref()?)));
    let why = match first {
        _ if typed.contains(' ') => "a list of devices takes commas and no space",
        _ if typed.contains(';') => {
            "a list of devices takes commas, and this one has CMake's semicolons"
        }
        _ if typed.contains(['"', '\'']) => "its quotes have become part of the name",
        Some((item, mistake)) if items.len() > 1 => &format!("for `{item}`, {}", mistake.why),
        Some((_, mistake)) => mistake.why,
        None if items.join(",") != typed => "the list has an empty item",
        None => return None,
    };
    let mut advice = refused(why);
    if first.is_some_and(|(_, it)| it.is_unheard_of) {
        advice.detail = Detail::UnheardOfDevice;
    }
    let meant = checked.iter().map(|(item, mistake)| match mistake {
        Some(mistake) => mistake.meant.as_deref(),
        None => Some(*item),
    });
    Some(match meant.collect::<Option<Vec<_>>>() {
        Some(meant) if !meant.is_empty() => mended(advice, &meant.join(",")),
        _ if items.iter().any(|it| is_legacy(it)) => advice.with_fix(LEGACY_FIX),
        _ => advice.with_fix("take a name that `ocloc compile --help` lists, or update ocloc"),
    })
}

pub(crate) fn no_device() -> Finding {
    Finding::error(Rule::NoDevice, "`spir64_gen` has no `-device`, so ocloc stops with \"Device name missing\"")
        .with_fix("add `-Xsycl-target-backend=spir64_gen '-device NAME'` to the link, or name the GPU as in `-fsycl-targets=intel_gpu_pvc`")
}

fn of_refusal(refusal: &Refusal, args: &[String], ocloc: &Ocloc) -> Finding {
    match refusal {
        Refusal::NoDevice | Refusal::NoDeviceForFatBinary => no_device(),
        Refusal::InvalidOption { word, .. } if word == "-device" && args.contains(word) => {
            let message = "`-device` has no value: a variable may be empty";
            Finding::error(Rule::NoDevice, message)
                .with_fix("name a device after it, inside the same quotes")
        }
        Refusal::InvalidOption { word, .. } => invalid_option(word, ocloc),
        other => {
            let message = format!("ocloc refuses the call: {other}");
            Finding::error(Rule::OclocRefuses, message.trim_end_matches('.'))
        }
    }
}

pub(crate) fn invalid_option(word: &str, ocloc: &Ocloc) -> Finding {
    const BUILD_OPTIONS: [&str; 9] = [
        "-cl-",
        "-ze-",
        "-igc_opts",
        "-vc-",
        "-D",
        "-I",
        "-O",
        "-X",
        "-doubleGRF",
    ];
    let refused = |why: &str| {
        Finding::error(Rule::OclocRefuses, format!("ocloc refuses `{word}`: {why}")).about(word)
    };
    let name = word.split([' ', '=']).next().unwrap_or(word);
    let dashed = format!("-{}", name.trim_start_matches('-'));
    if BUILD_OPTIONS.iter().any(|start| word.starts_with(start)) || word == "-g" {
        let fix = format!("write `-options {word}`, with an `-options` for each word");
        refused("it is an option of the GPU compiler, not of ocloc itself")
            .with_fix(fix)
            .repaired_by(Repair::replace(word, format!("-options {word}")))
    } else if fwdcheck_ocloc::arity(ocloc, word).is_some() {
        refused("it lacks its value").with_fix("give the value inside the same quotes")
    } else if fwdcheck_ocloc::arity(ocloc, &dashed).is_some() {
        let value = word[name.len()..].trim_start_matches([' ', '=']);
        refused("the option has one dash, and its value is an argument of its own")
            .replacing(word, [&dashed, value].join(" ").trim_end())
    } else if fwdcheck_ocloc::arity(Ocloc::usual(), word).is_some() {
        refused("it is too old for that option").with_fix("update ocloc")
    } else if let Some(flag) = Flag::alone(word).filter(|it| {
        it.meaning() != Meaning::Unrelated && (word.starts_with("-f") || word.starts_with("--"))
    }) {
        let advice = refused("it is a flag of the compiler's driver, and no backend option");
        if flag.meaning() == Meaning::AddArches {
            let device = format!("-device {}", flag.value());
            advice
                .with_fix(format!("write `{device}`"))
                .repaired_by(Repair::replace(word, device))
        } else {
            advice
                .with_fix("give it to the compiler directly")
                .repaired_by(Repair::GiveToDriver(word.to_owned()))
        }
    } else if let Some(near) = nearest(word, known_options(ocloc)).filter(|_| word.starts_with('-'))
    {
        refused("it has no such option").replacing(word, near)
    } else {
        refused("it has no such option")
            .with_fix("remove it; if it is for the GPU compiler, put `-options` before it")
    }
}
