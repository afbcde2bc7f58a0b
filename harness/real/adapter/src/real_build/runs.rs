//! The tools that a real build started, from the recorder's file.

use fwdcheck_core::file_name;

use super::flow::Flow;
use crate::printed::{self, PrintedCall};

/// The compiler's tools that its driver never prints, as the linker wrapper starts them.
const UNPRINTED: [&str; 13] = [
    "clang",
    "clang-offload-bundler",
    "clang-sycl-linker",
    "fatbinary",
    "ld",
    "llc",
    "lld",
    "llvm-link",
    "llvm-objcopy",
    "llvm-spirv",
    "ptxas",
    "spirv-to-ir-wrapper",
    "sycl-post-link",
];

/// The runs of the compiler's tools in `record`, in order. `planned` are the driver's own words, and
/// `backends` is the folder of the stand-ins.
///
/// A script around a tool is not among them, and neither are its helpers; the tool itself is.
pub fn read(
    mut record: &[u8],
    planned: &[PrintedCall],
    flow: &Flow,
    backends: &str,
) -> Vec<PrintedCall> {
    let mut tools = Vec::new();
    for call in planned {
        tools.push(file_name(&call.program));
        let inner = call.inner_start().and_then(|start| call.args.get(start));
        tools.extend(inner.map(|it| file_name(it)));
    }
    tools.extend(UNPRINTED);
    let mut calls = Vec::new();
    while let Some((mut words, rest)) = printed::counted_words(record) {
        record = rest;
        let is_stand_in = words.get(1).is_some_and(|it| it.starts_with(backends));
        words.drain(..usize::from(is_stand_in));
        let Some(mut call) = PrintedCall::of_words(words) else {
            continue;
        };
        if !is_stand_in {
            let Some(tool) = tool_named(file_name(&call.program), &tools) else {
                continue;
            };
            call.program = tool.to_owned();
        }
        // The driver itself, and the looks that it takes at its inputs, name no temporary file, but
        // for the one in which `icpx` hands it the flags.
        let is_driver = call.args.iter().all(|arg| arg.starts_with('@'));
        if flow.names_temp_file(&call) && !is_driver
            || planned.iter().any(|it| it.args == call.args)
        {
            calls.push(call);
        }
    }
    calls
}

/// Behind a script, a tool goes by a name such as `llvm-spirv.real` or `clang-21`.
fn tool_named<'a>(file: &str, tools: &[&'a str]) -> Option<&'a str> {
    let is_apart = |c: Option<char>| c.is_none_or(|c| !c.is_ascii_alphabetic());
    let is_in_name = |tool: &&&str| {
        (file.split_once(**tool)).is_some_and(|(before, after)| {
            is_apart(before.chars().next_back()) && is_apart(after.chars().next())
        })
    };
    let named = tools.iter().filter(is_in_name);
    named.max_by_key(|tool| tool.len()).copied()
}
