//! Splitting LLVM IR, in its text form, into modules of kernels.

use std::collections::HashMap;
use std::ops::Range;

use crate::post_link::SplitMode;

/// `sycl::aspect::fp64`, by name and by number.
const FP64: [&str; 2] = ["!\"fp64\"", "i32 6"];

#[derive(Debug)]
pub(crate) struct Kernel<'a> {
    pub name: &'a str,
    /// Its definition.
    pub lines: Range<usize>,
    /// The attribute group that names its source file.
    source: &'a str,
    /// The metadata items of `!sycl_used_aspects`, sorted.
    aspects: Vec<&'a str>,
}

impl Kernel<'_> {
    pub fn needs_fp64(&self) -> bool {
        self.aspects.iter().any(|aspect| FP64.contains(aspect))
    }
}

pub(crate) fn kernels<'a>(lines: &[&'a str]) -> Vec<Kernel<'a>> {
    let definitions: HashMap<_, _> = lines
        .iter()
        .filter_map(|line| {
            line.trim()
                .trim_start_matches("attributes ")
                .split_once(" = ")
        })
        .collect();
    let items = |node: &'a str| {
        let list = definitions.get(node).map_or("", |list| {
            list.trim_start_matches("!{").trim_end_matches('}')
        });
        list.split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
    };
    let mut kernels = Vec::new();
    let mut numbered = lines.iter().enumerate();
    while let Some((start, line)) =
        numbered.find(|(_, line)| line.starts_with("define ") && line.contains(" spir_kernel "))
    {
        let after = |marker: &str| line.split_once(marker).map_or("", |(_, rest)| rest);
        let end = if line.trim_end().ends_with('}') {
            start
        } else {
            numbered
                .find(|(_, line)| line.starts_with('}'))
                .map_or(lines.len() - 1, |(end, _)| end)
        };
        let group = line
            .split(' ')
            .find(|word| word.starts_with('#'))
            .and_then(|group| definitions.get(group));
        let source = group.and_then(|group| {
            group
                .split("\"sycl-module-id\"=\"")
                .nth(1)?
                .split('"')
                .next()
        });
        let used = after("!sycl_used_aspects ")
            .split(' ')
            .next()
            .unwrap_or_default();
        let mut aspects: Vec<_> = items(used)
            .flat_map(|item| [item].into_iter().chain(items(item)))
            .collect();
        aspects.retain(|item| !definitions.contains_key(item));
        aspects.sort_unstable();
        let name = after("@")
            .split('(')
            .next()
            .unwrap_or_default()
            .trim_matches('"');
        kernels.push(Kernel {
            name,
            lines: start..end + 1,
            source: source.unwrap_or_default(),
            aspects,
        });
    }
    kernels
}

/// Any split also parts kernels that need different aspects, so that each can run where it can.
pub(crate) fn split<'k, 'a>(
    kernels: &'k [Kernel<'a>],
    mode: SplitMode,
) -> Vec<Vec<&'k Kernel<'a>>> {
    let mut modules: Vec<Vec<&Kernel<'_>>> = Vec::new();
    let mut index_of = HashMap::new();
    for kernel in kernels {
        let key: (&str, &[&str]) = match mode {
            SplitMode::None => ("", &[]),
            SplitMode::Kernel => (kernel.name, &[]),
            SplitMode::Source | SplitMode::Auto => (kernel.source, &kernel.aspects),
        };
        let index = *index_of.entry(key).or_insert(modules.len());
        if index == modules.len() {
            modules.push(Vec::new());
        }
        modules[index].push(kernel);
    }
    modules
}
