//! The spellings of `clang-cl` and `icx-cl`, which a step selects with `--driver-mode=cl`.

use std::borrow::Cow;

use crate::command_line::{InputKind, takes_separate_value};

pub const DRIVER_MODE: &str = "--driver-mode=cl";
/// Marks a translated step, because the defaults for a Windows host differ.
pub const WINDOWS_TARGET: &str = "--target=x86_64-pc-windows-msvc";

pub fn is_cl(step: &[String]) -> bool {
    step.iter().any(|arg| arg == DRIVER_MODE)
}

/// The step in GNU spelling. Flags of `cl` that have no part in offloading are left out.
pub fn to_gnu(step: &[String]) -> Cow<'_, [String]> {
    if !is_cl(step) {
        return Cow::Borrowed(step);
    }
    let mut gnu = vec![WINDOWS_TARGET.to_owned()];
    let mut args = step.iter().filter(|arg| *arg != DRIVER_MODE);
    while let Some(arg) = args.next() {
        let Some(name) = option_name(arg) else {
            gnu.push(arg.clone());
            continue;
        };
        let dashed = format!("-{name}");
        if name == "link" {
            break;
        } else if matches!(name, "Fo:" | "Fe:") {
            gnu.push("-o".to_owned());
            gnu.extend(args.next().cloned());
        } else if let Some(output) = name.strip_prefix("Fo").or(name.strip_prefix("Fe")) {
            gnu.extend(["-o", output.trim_start_matches(':')].map(str::to_owned));
        } else if takes_separate_value(&dashed) && !matches!(name, "MT" | "MF" | "u" | "e") {
            gnu.push(dashed);
            gnu.extend(args.next().cloned());
        } else {
            gnu.extend(translate(name));
        }
    }
    Cow::Owned(gnu)
}

/// The option without its `/` or `-`. A slash also starts a path on the hosts that cross-compile.
fn option_name(arg: &str) -> Option<&str> {
    let is_path = |name: &str| {
        name.contains('/')
            && !name.starts_with(['F', 'I', 'D'])
            && InputKind::of(name) != InputKind::Unknown
    };
    arg.strip_prefix('-')
        .or(arg.strip_prefix('/').filter(|name| !is_path(name)))
}

fn translate(name: &str) -> Option<String> {
    if let Some(passed) = name.strip_prefix("clang:") {
        return Some(passed.to_owned());
    }
    if let Some(intel) = name.strip_prefix('Q') {
        let is_offload = ["target-", "sycl", "offload-"]
            .iter()
            .any(|start| intel.starts_with(start));
        return is_offload.then(|| format!("-f{}", intel.replacen(':', "=", 1)));
    }
    let gnu = match name {
        "Od" => "-O0",
        "O1" => "-Os",
        "O2" | "Ox" | "Ot" | "O3" => "-O3",
        "Z7" | "Zi" | "g" => "-g",
        "c" => "-c",
        _ if name.starts_with(['f', 'X', '-']) && !name.starts_with("fp:") => {
            return Some(format!("-{name}"));
        }
        "nogpulib" | "###" => return Some(format!("-{name}")),
        _ => return None,
    };
    Some(gnu.to_owned())
}
