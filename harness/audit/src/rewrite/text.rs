//! A plan as text for a shell and for CMake.

use fwdcheck_trace::words;

use crate::Stage;
use crate::flags::{Flag, Spelling};
use crate::plan::Plan;

pub fn shell(plan: &Plan) -> String {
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

pub fn cmake(plan: &Plan) -> String {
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
        let options: Vec<_> = set.flags.iter().map(cmake_option).collect();
        lines.push(match stage {
            Stage::Compile if has_several_sets => format!("target_compile_options(${{target_{}}} PRIVATE {})", index + 1, options.join(" ")),
            Stage::Compile => format!("target_compile_options(${{target}} PRIVATE {})", options.join(" ")),
            Stage::Link if set.is_device_link() => {
                let arguments: Vec<_> = set.flags.iter().flat_map(Flag::arguments).map(cmake_argument).collect();
                format!(
                    "add_custom_command(OUTPUT device.o\n  COMMAND ${{CMAKE_CXX_COMPILER}} {} $<TARGET_OBJECTS:${{target}}> -o device.o\n  DEPENDS ${{target}} $<TARGET_OBJECTS:${{target}}> COMMAND_EXPAND_LISTS VERBATIM)",
                    arguments.join(" ")
                )
            }
            Stage::Link => format!("target_link_options(${{target}} PRIVATE {})", options.join(" ")),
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
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace(';', "\\;")
        .replace('$', "\\$");
    // A generator expression would be evaluated, however its `$` was escaped.
    format!("\"{}\"", escaped.replace("\\$<", "$<1:$><"))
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
        Flag::valued("-Xs", r#"-DA="${x};""#),
        r#""SHELL:-Xs \"-DA=\\\"\${x}\;\\\"\"""#
    )]
    fn quotes_for_cmake(#[case] flag: Flag, #[case] expected: &str) {
        assert_eq!(cmake_option(&flag), expected);
    }
}
