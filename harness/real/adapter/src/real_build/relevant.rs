//! Which of a tool's arguments can change device code.
//!
//! A device tool keeps every argument but those that are known to be harmless or to belong to the
//! machine. A host tool keeps only what concerns offloading.

use std::sync::LazyLock;

use fwdcheck_core::Tool;
use fwdcheck_core::flags::InputKind;
use regex::{Regex, RegexSet};

use crate::printed::PrintedCall;
use crate::wrapper::LINKER_PATH;

/// Of `cc1`, with the argument after them.
const HARMLESS_WITH_VALUE: &[&str] = &[
    "-I",
    "-MT",
    "-dependency-file",
    "-dependency-filter",
    "-dumpdir",
    "-dwarf-debug-flags",
    "-ferror-limit",
    "-internal-externc-isystem",
    "-internal-isystem",
    "-isystem",
    "-main-file-name",
    "-record-command-line",
    "-resource-dir",
];

/// Messages, the machine's folders and versions, and names that are random.
static HARMLESS: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = [
        r"^(-v|--verbose|--wrapper-verbose|-q|-qq|-w|--?suppress-warnings)$",
        r"^-(W[a-z][a-z0-9+#=-]*|I.+|disable-free|clear-ast-before-backend|discard-value-names)$",
        r"^-f(no-)?(color-diagnostics|diagnostics-|message-length=|caret-diagnostics|crash-diagnostics)",
        r"^-f(debug|coverage|file)-compilation-dir=",
        r"^(-fsycl-unique-prefix|-cuid|-fms-compatibility-version|-base-temp-dir|--out-dir)=",
        r"^--(cuda|rocm)-path=",
    ];
    RegexSet::new(patterns).expect("the patterns are fixed")
});

/// What makes a host compile or link take part in offloading.
static OF_OFFLOADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^-(cc1|r|shared|o|-(no-)?whole-archive|-gc-sections)$|(?i:sycl|offload|spirv)|-device-|-tool-arg")
        .expect("the pattern is fixed")
});

pub fn arguments(call: &PrintedCall, temp: &str) -> Vec<String> {
    let tool = call.tool();
    let host_part = match tool {
        Tool::Linker => Some(0),
        Tool::Cc1 if !call.has("-fsycl-is-device") && !is_for_device(call) => Some(0),
        Tool::LinkerWrapper => call.args.iter().position(|it| it.starts_with(LINKER_PATH)),
        _ => None,
    };
    let mut kept = Vec::new();
    let mut args = call.args.iter().enumerate();
    while let Some((index, arg)) = args.next() {
        if tool == Tool::Cc1 && HARMLESS_WITH_VALUE.contains(&&**arg) {
            args.next();
            continue;
        }
        let is_hosts = host_part.is_some_and(|start| index >= start);
        let is_wanted = !is_hosts
            || arg.contains(temp)
            || index > 0 && call.args[index - 1] == "-o"
            || users_file(arg).is_some()
            || arg.starts_with('-')
                && !arg.starts_with("-L")
                && OF_OFFLOADING.is_match(arg.split('/').next().unwrap_or(arg));
        if is_wanted && !HARMLESS.is_match(arg) {
            kept.push(arg.clone());
        }
    }
    kept
}

/// NVIDIA's and AMD's code is finished by a further `cc1`.
fn is_for_device(call: &PrintedCall) -> bool {
    (call.value_after("-triple")).is_some_and(|it| fwdcheck_core::Triple::parse(it).is_some())
}

/// The source, object or archive of the scenario that an argument names.
pub fn users_file(arg: &str) -> Option<&str> {
    let path = arg.strip_prefix("-input=").unwrap_or(arg);
    let is_input = matches!(
        InputKind::of(path),
        InputKind::Source | InputKind::Object | InputKind::Archive
    );
    (is_input && !path.starts_with(['/', '-'])).then_some(path)
}

/// With only the last part of each absolute path, which is the same wherever the compiler is installed.
pub fn without_folders(text: &str) -> String {
    static FOLDERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|[=,]|^-[A-Z])/([^=,]*/)?").expect("the pattern is fixed"));
    FOLDERS.replace_all(text, "$1").into_owned()
}

#[cfg(test)]
mod tests {
    use fwdcheck_core::words::split_gnu;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        "clang -cc1 -fsycl-is-device -never-seen -internal-isystem /usr/x -Wall -fsycl-unique-prefix=u1 a.cpp",
        "-cc1 -fsycl-is-device -never-seen a.cpp"
    )]
    #[case(
        "clang -cc1 -triple x86_64 -fsycl-is-host -never-seen -o /t/a.o a.cpp",
        "-cc1 -fsycl-is-host -o /t/a.o a.cpp"
    )]
    #[case(
        "ld --hash-style=gnu -L/opt/sycl /lib/crti.o /t/a.o b.o -lm -lsycl",
        "/t/a.o b.o -lsycl"
    )]
    #[case(
        "clang-linker-wrapper --never-seen --linker-path=/bin/ld --eh-frame-hdr --gpu-tool-arg=-g",
        "--never-seen --gpu-tool-arg=-g"
    )]
    fn a_device_tool_keeps_what_is_not_known(#[case] call: &str, #[case] kept: &str) {
        let call = PrintedCall::of_words(split_gnu(call)).unwrap();
        assert_eq!(arguments(&call, "/t").join(" "), kept);
    }

    #[rstest]
    #[case("/opt/my tools/bin/../lib/libsycl-crt.bc", "libsycl-crt.bc")]
    #[case("--device-lib-dir=/opt/x/lib", "--device-lib-dir=lib")]
    #[case("-DA=1/2", "-DA=1/2")]
    fn the_installations_place_does_not_show(#[case] arg: &str, #[case] shown: &str) {
        assert_eq!(without_folders(arg), shown);
    }
}
