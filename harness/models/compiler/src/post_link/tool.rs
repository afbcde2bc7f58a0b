//! The command line of `sycl-post-link`, and the files that it writes.

use fwdcheck_core::{Quirk, Quirks};

use crate::post_link::modules::{self, Kernel};
use crate::post_link::{SplitMode, TableTarget};

/// Options that make no difference to which kernels are in which table.
const OTHER_OPTIONS: &[&str] = &[
    "O0",
    "O1",
    "O2",
    "O3",
    "Os",
    "Oz",
    "S",
    "allow-device-image-dependencies",
    "device-globals",
    "device-lib-dir",
    "emit-exported-symbols",
    "emit-imported-symbols",
    "emit-kernel-names",
    "emit-only-kernels-as-entry-points",
    "emit-param-info",
    "emit-program-metadata",
    "generate-device-image-default-spec-consts",
    "lower-esimd",
    "properties",
    "spec-const",
    "split-esimd",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PostLinkError {
    #[error("Unknown command line argument '{0}'")]
    UnknownArgument(String),
    #[error("for the --split option: Cannot find option named '{0}'!")]
    UnknownSplit(String),
    #[error("for the -o option: requires a value!")]
    MissingOutput,
    #[error("give exactly one input file")]
    NotOneInput,
    #[error("no actions specified; try --help for usage info")]
    NoActions,
    #[error("{0} defines no spir_kernel; the input must be LLVM IR as text")]
    NoKernels(String),
}

/// One `-o [TARGET,]…FILE`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Table<'a> {
    /// An unknown target is `None`.
    targets: Vec<Option<TableTarget>>,
    path: &'a str,
}

impl<'a> Table<'a> {
    fn parse(value: &'a str, quirks: Quirks) -> Self {
        // A release takes one target, and the rest for the file's name.
        let parts = if quirks.has(Quirk::PostLinkToldAliasesOnly) {
            value.split_once(',')
        } else {
            value.rsplit_once(',')
        };
        match parts {
            Some((targets, path)) => Self {
                targets: targets.split(',').map(TableTarget::named).collect(),
                path,
            },
            None => Self {
                targets: Vec::new(),
                path: value,
            },
        }
    }

    /// A module is dropped only if it is known that no target can run it.
    fn keeps(&self, module: &[&Kernel<'_>]) -> bool {
        let may_have_fp64 = |target: &Option<TableTarget>| target.is_none_or(TableTarget::has_fp64);
        self.targets.is_empty()
            || self.targets.iter().any(may_have_fp64)
            || !module.iter().any(|kernel| kernel.needs_fp64())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request<'a> {
    pub input: &'a str,
    split: SplitMode,
    writes_symbols: bool,
    tables: Vec<Table<'a>>,
}

impl<'a> Request<'a> {
    pub fn parse(args: &'a [String], quirks: Quirks) -> Result<Self, PostLinkError> {
        let mut request = Self {
            input: "",
            split: SplitMode::None,
            writes_symbols: false,
            tables: Vec::new(),
        };
        let (mut inputs, mut has_action) = (Vec::new(), false);
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            let Some(option) = arg.strip_prefix("--").or(arg.strip_prefix('-')) else {
                inputs.push(arg);
                continue;
            };
            let (name, value) = option
                .split_once('=')
                .map_or((option, None), |(name, value)| (name, Some(value)));
            has_action |= name != "o";
            match name {
                "o" => {
                    let value = value
                        .or_else(|| args.next())
                        .ok_or(PostLinkError::MissingOutput)?;
                    request.tables.push(Table::parse(value, quirks));
                }
                "split" => {
                    let mode = value.unwrap_or_default();
                    request.split = SplitMode::named(mode)
                        .ok_or_else(|| PostLinkError::UnknownSplit(mode.to_owned()))?;
                }
                "symbols" => request.writes_symbols = true,
                _ if OTHER_OPTIONS.contains(&name) => {}
                _ => return Err(PostLinkError::UnknownArgument(arg.to_owned())),
            }
        }
        match inputs[..] {
            _ if !has_action => Err(PostLinkError::NoActions),
            _ if request.tables.is_empty() => Err(PostLinkError::MissingOutput),
            [input] => Ok(Self { input, ..request }),
            _ => Err(PostLinkError::NotOneInput),
        }
    }

    /// The files to write, with their content: each module, its symbols, and the tables.
    pub fn run(&self, code: &str) -> Result<Vec<(String, String)>, PostLinkError> {
        let lines: Vec<_> = code.lines().collect();
        let kernels = modules::kernels(&lines);
        if kernels.is_empty() {
            return Err(PostLinkError::NoKernels(self.input.to_owned()));
        }
        let mut shared = lines.clone();
        kernels
            .iter()
            .for_each(|kernel| shared[kernel.lines.clone()].fill(""));
        shared.retain(|line| !line.is_empty());

        let modules = modules::split(&kernels, self.split);
        let mut files = Vec::new();
        for table in &self.tables {
            let stem = table.path.strip_suffix(".table").unwrap_or(table.path);
            let mut rows = if self.writes_symbols {
                "[Code|Symbols]\n"
            } else {
                "[Code]\n"
            }
            .to_owned();
            for (index, module) in modules
                .iter()
                .enumerate()
                .filter(|(_, module)| table.keeps(module))
            {
                let own = module
                    .iter()
                    .flat_map(|kernel| &lines[kernel.lines.clone()]);
                let mut row = vec![(
                    format!("{stem}_{index}.ll"),
                    text_of(shared.iter().chain(own).copied()),
                )];
                if self.writes_symbols {
                    row.push((
                        format!("{stem}_{index}.sym"),
                        text_of(module.iter().map(|kernel| kernel.name)),
                    ));
                }
                let paths: Vec<_> = row.iter().map(|(path, _)| path.as_str()).collect();
                rows.extend([&paths.join("|"), "\n"]);
                files.append(&mut row);
            }
            files.push((table.path.to_owned(), rows));
        }
        Ok(files)
    }
}

fn text_of<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use fwdcheck_core::words::split_gnu;
    use rstest::rstest;

    use super::*;

    const CODE: &str = r#"
define spir_kernel void @plain() #0 {
  ret void
}
define spir_kernel void @twin() #0 { ret void }
define spir_kernel void @other() #1 { ret void }
define spir_kernel void @double() #0 !sycl_used_aspects !0 { ret void }
attributes #0 = { "sycl-module-id"="a.cpp" }
attributes #1 = { "sycl-module-id"="b.cpp" }
!0 = !{!1}
!1 = !{!"fp64", i32 6}
"#;

    #[rstest]
    #[case("-o x.table", "plain twin other double")]
    #[case("-split=kernel -o x.table", "plain|twin|other|double")]
    #[case("-split=source -o intel_gpu_pvc,x.table", "plain twin|other|double")]
    #[case("-split=auto -o intel_gpu_tgllp,x.table", "plain twin|other")]
    #[case(
        "-split=auto -o intel_gpu_tgllp,intel_gpu_dg1,x.table",
        "plain twin|other"
    )]
    #[case(
        "-split=auto -o intel_gpu_dg1,intel_gpu_pvc,x.table",
        "plain twin|other|double"
    )]
    #[case(
        "-split=auto -o intel_gpu_dg1,unknown,x.table",
        "plain twin|other|double"
    )]
    #[case("-split=auto -o intel_gpu_tgl,x.table", "plain twin|other|double")]
    fn modules_follow_the_split_and_the_targets(#[case] options: &str, #[case] expected: &str) {
        let args = split_gnu(&format!("-symbols {options} in.ll"));
        let files = Request::parse(&args, Quirks::NONE)
            .unwrap()
            .run(CODE)
            .unwrap();
        let symbols = files.iter().filter(|(path, _)| path.ends_with(".sym"));
        let modules: Vec<_> = symbols
            .map(|(_, names)| names.trim().replace('\n', " "))
            .collect();
        assert_eq!(modules.join("|"), expected);
    }

    #[test]
    fn a_release_takes_a_second_target_for_part_of_the_file_name() {
        let args = split_gnu("-symbols -o intel_gpu_pvc,intel_gpu_dg1,x.table in.ll");
        let released = Quirks::NONE.with(Quirk::PostLinkToldAliasesOnly);
        let files = Request::parse(&args, released).unwrap().run(CODE).unwrap();
        assert_eq!(files.last().unwrap().0, "intel_gpu_dg1,x.table");
    }
}
