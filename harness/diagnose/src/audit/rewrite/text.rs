//! A plan as lines of CMake.

use fwdcheck_core::flags::{NO_WHOLE_ARCHIVE, WHOLE_ARCHIVE};
use fwdcheck_core::words;

use crate::audit::Stage;
use crate::audit::flags::Flag;
use crate::audit::plan::Recipe;

/// CMake hands a link option's `$` to the shell or to make, however it is escaped. A bracket can
/// join the items of a list, and a line break ends a command. Such flags go in a response file.
const UNQUOTABLE: [char; 5] = ['$', '[', ']', '\n', '\r'];

/// What CMake calls the parts of a plan, where that is known.
pub struct Names {
    pub target: Option<String>,
    /// One for each of the last compile steps.
    pub compiles: Vec<Option<String>>,
}

/// Without a name, `${target}` links, `${library}` is a static library of it, and `${target_1}` an object library.
pub fn cmake(plan: &Recipe, names: &Names) -> String {
    let target = names.target.as_deref().unwrap_or("${target}");
    let own = plan.link.iter().filter(|_| plan.link_has_source);
    let count = plan.compiles.len() + own.clone().count();
    let known = Vec::from_iter(
        std::iter::repeat_n(&names.target, count - names.compiles.len()).chain(&names.compiles),
    );
    let named = |variable: &str, known: &[&Option<String>]| -> Vec<_> {
        let name = |(at, name): (usize, &&Option<String>)| match name {
            // One target cannot have two sets of flags.
            Some(name) if known.iter().filter(|it| it.as_ref() == Some(name)).count() == 1 => {
                name.clone()
            }
            _ if known.len() == 1 && variable == "target" => target.to_owned(),
            _ if known.len() == 1 => format!("${{{variable}}}"),
            _ => format!("${{{variable}_{}}}", at + 1),
        };
        known.iter().enumerate().map(name).collect()
    };
    let (objects, libraries) = known.split_at(count - plan.archived);
    let (objects, libraries) = (named("target", objects), named("library", libraries));
    let mut lines = Vec::new();
    let compiled = objects.iter().chain(&libraries);
    for (set, target) in own.chain(&plan.compiles).zip(compiled) {
        lines.extend(cmake_options(Stage::Compile, target, &set.flags));
    }
    let (whole, as_needed) = libraries.split_at(plan.whole);
    match &plan.link {
        Some(link) if link.is_device_link() => {
            let file = |library| format!("$<TARGET_FILE:{library}>");
            let whole_file =
                |it| format!("-Wl,{WHOLE_ARCHIVE} {} -Wl,{NO_WHOLE_ARCHIVE}", file(it));
            let mut inputs =
                Vec::from_iter(objects.iter().map(|it| format!("$<TARGET_OBJECTS:{it}>")));
            inputs.extend(whole.iter().map(whole_file));
            inputs.extend(as_needed.iter().map(file));
            lines.extend(cmake_device_link(target, &link.flags, &inputs.join(" ")));
        }
        Some(link) => {
            lines.extend(cmake_options(Stage::Link, target, &link.flags));
            lines.extend(whole.iter().map(|it| cmake_whole_archive(target, it)));
        }
        None => {}
    }
    lines.join("\n")
}

/// `target` is a variable, or a name that needs no quotes.
pub fn cmake_options(stage: Stage, target: &str, flags: &[Flag]) -> Vec<String> {
    let (mut lines, options) = quoted(stage, target, flags, cmake_option);
    lines.extend(
        (!flags.is_empty()).then(|| format!("target_{stage}_options({target} PRIVATE {options})")),
    );
    lines
}

/// It needs CMake 3.24.
pub fn cmake_whole_archive(target: &str, library: &str) -> String {
    format!("set_property(TARGET {target} PROPERTY LINK_LIBRARY_OVERRIDE_{library} WHOLE_ARCHIVE)")
}

pub fn cmake_device_link(target: &str, flags: &[Flag], inputs: &str) -> Vec<String> {
    let arguments = |flag: &Flag| Vec::from_iter(flag.arguments().map(cmake_argument)).join(" ");
    let (mut lines, options) = quoted(Stage::Link, target, flags, arguments);
    let object = format!("\"${{CMAKE_CURRENT_BINARY_DIR}}/{target}-device.o\"");
    lines.extend([
        "separate_arguments(cxx_flags NATIVE_COMMAND \"${CMAKE_CXX_FLAGS}\")".to_owned(),
        format!("add_custom_command(TARGET {target} PRE_LINK COMMAND_EXPAND_LISTS VERBATIM\n  COMMAND ${{CMAKE_CXX_COMPILER}} ${{cxx_flags}} -fPIC {options} {inputs} -o {object})"),
        format!("target_link_options({target} PRIVATE {object})"),
    ]);
    lines
}

/// The flags as arguments of a CMake command, and the lines that have to come before it.
fn quoted(
    stage: Stage,
    target: &str,
    flags: &[Flag],
    quote: fn(&Flag) -> String,
) -> (Vec<String>, String) {
    let arguments: Vec<_> = flags.iter().flat_map(Flag::arguments).collect();
    if !arguments.iter().any(|it| it.contains(UNQUOTABLE)) {
        let options = Vec::from_iter(flags.iter().map(quote));
        return (Vec::new(), options.join(" "));
    }
    let file = format!("${{CMAKE_CURRENT_BINARY_DIR}}/{target}-{stage}.rsp");
    let content = escaped(&words::join_gnu(&arguments));
    let write = format!("file(WRITE \"{file}\" \"{content}\")");
    (vec![write], format!("\"@{file}\""))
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
