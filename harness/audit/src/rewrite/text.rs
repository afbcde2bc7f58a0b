//! A plan as text for a shell and for CMake.

use fwdcheck_trace::words;

use crate::Stage;
use crate::flags::{Flag, Spelling};
use crate::plan::Recipe;

/// CMake hands a link option's `$` to the shell or to make, however it is escaped. A bracket can
/// join the items of a list, and a line break ends a command. Such flags go in a response file.
const UNQUOTABLE: [char; 5] = ['$', '[', ']', '\n', '\r'];

pub fn shell(plan: &Recipe) -> String {
    let steps = plan.scenario().steps;
    let lines = plan
        .stages()
        .zip(&steps)
        .map(|((_, set), step)| match set.spelling {
            Spelling::Gnu => format!("icpx {}", words::join_shell(step)),
            // cmd.exe knows only double quotes. The first argument is the marker, which the name implies.
            Spelling::GnuOnWindows => format!("icpx {}", words::join_gnu(&step[1..])),
            Spelling::Cl => format!("icx-cl {}", words::join_gnu(&step[1..])),
        });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn cmake(plan: &Recipe) -> String {
    let mut lines = Vec::new();
    let compiles = plan
        .compiles
        .iter()
        .chain(plan.link.iter().filter(|_| plan.link_has_source));
    let has_several_sets = compiles.clone().count() > 1;
    let sets = compiles
        .map(|set| (Stage::Compile, set))
        .chain(plan.link.iter().map(|set| (Stage::Link, set)));
    for (index, (stage, set)) in sets.enumerate() {
        let target = match stage {
            Stage::Compile if has_several_sets => format!("${{target_{}}}", index + 1),
            _ => "${target}".to_owned(),
        };
        let arguments: Vec<_> = set.flags.iter().flat_map(Flag::arguments).collect();
        let is_device_link = stage == Stage::Link && set.is_device_link();
        let options: Vec<_> = if arguments.iter().any(|it| it.contains(UNQUOTABLE)) {
            let file = format!(
                "${{CMAKE_CURRENT_BINARY_DIR}}/{target}-{stage}-{}.rsp",
                index + 1
            );
            let content = escaped(&words::join_gnu(&arguments));
            lines.push(format!("file(WRITE \"{file}\" \"{content}\")"));
            vec![format!("\"@{file}\"")]
        } else if is_device_link {
            arguments.into_iter().map(cmake_argument).collect()
        } else {
            set.flags.iter().map(cmake_option).collect()
        };
        let options = options.join(" ");
        lines.push(match is_device_link {
            true => format!(
                "add_custom_command(OUTPUT device.o\n  COMMAND ${{CMAKE_CXX_COMPILER}} {options} $<TARGET_OBJECTS:{target}> -o device.o\n  DEPENDS {target} $<TARGET_OBJECTS:{target}> COMMAND_EXPAND_LISTS VERBATIM)"
            ),
            false => format!("target_{stage}_options({target} PRIVATE {options})"),
        });
    }
    lines.join("\n")
}

/// CMake drops a repeated option, and would part a flag from its value, unless `SHELL:` joins them.
fn cmake_option(flag: &Flag) -> String {
    let arguments: Vec<_> = flag.arguments().collect();
    match arguments[..] {
        [switch] if !flag.is_for_backend() => cmake_argument(switch),
        _ => cmake_argument(&format!("SHELL:{}", words::join_gnu(&arguments))),
    }
}

fn cmake_argument(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=,.:/+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("\"{}\"", escaped(text).replace(';', "\\;"))
}

/// `text` for the inside of a quoted argument.
fn escaped(text: &str) -> String {
    (text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('$', "\\$"))
    .replace('\n', "\\n")
    .replace('\r', "\\r")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(Flag::switch("-fsycl-targets=a,b"), "-fsycl-targets=a,b")]
    #[case(Flag::switch("-Xsfoo"), "SHELL:-Xsfoo")]
    #[case(Flag::valued("-Xs", "-device pvc"), r#""SHELL:-Xs \"-device pvc\"""#)]
    #[case(
        Flag::valued("-Xs", r#"-DA="x;""#),
        r#""SHELL:-Xs \"-DA=\\\"x\;\\\"\"""#
    )]
    fn quotes_for_cmake(#[case] flag: Flag, #[case] expected: &str) {
        assert_eq!(cmake_option(&flag), expected);
    }
}
