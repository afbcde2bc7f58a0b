//! Naming each temporary file after the tool that made it, and after whose code it holds.
//!
//! The compiler's own names are random and free to change. These change only if the flow does.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use fwdcheck_core::{Job, Tool, Triple};

use super::{marks, relevant};
use crate::placeholders::end_of_temp_name;
use crate::printed::PrintedCall;

/// Options that run on into a file which the tool writes.
const JOINED_OUTPUTS: [&str; 7] = [
    "-o=",
    "-output=",
    "--output=",
    "--out-file-list=",
    "--out-replace=",
    "-fsycl-int-header=",
    "-fsycl-int-footer=",
];
const SEPARATE_OUTPUTS: [&str; 4] = ["-o", "-output", "--output-file", "--create"];

#[derive(Clone, Debug, Default)]
struct File {
    maker: String,
    /// Such as `a.cpp@intel_gpu_pvc`, or `b.o#2` for the second part of an object.
    origins: BTreeSet<String>,
}

/// The files of one step, in the order of its jobs.
pub struct Flow {
    temp: String,
    files: HashMap<String, File>,
}

/// An argument in pieces.
enum Piece<'a> {
    Text(&'a str),
    /// A temporary file that the job reads.
    Input(&'a str),
    /// One that it writes.
    Output(&'a str),
}

impl Flow {
    /// `temp` is the tools' folder for temporary files.
    pub fn new(temp: &Path) -> Self {
        let (temp, files) = (temp.display().to_string(), HashMap::new());
        Self { temp, files }
    }

    pub fn names_temp_file(&self, call: &PrintedCall) -> bool {
        call.args.iter().any(|arg| arg.contains(&self.temp))
    }

    /// The jobs of step number `step`, with their files named and without what cannot change device code.
    pub fn jobs(mut self, step: usize, calls: &[PrintedCall]) -> Vec<Job> {
        let jobs = calls.iter().map(|call| self.job(call));
        jobs.map(|job| Job { step, ..job }).collect()
    }

    fn job(&mut self, call: &PrintedCall) -> Job {
        let args = relevant::arguments(call, &self.temp);
        let befores = [""].into_iter().chain(args.iter().map(String::as_str));
        let pieces = befores
            .zip(&args)
            .map(|(before, arg)| self.pieces(before, arg));
        let pieces: Vec<_> = pieces.collect();
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for piece in pieces.iter().flatten() {
            match *piece {
                Piece::Output(path) => outputs.push(path),
                Piece::Input(path) => inputs.extend(self.file(path)),
                Piece::Text(_) => {}
            }
        }
        // `llvm-foreach` makes nothing itself.
        let maker = call.to_job().tool;
        let is_own = |file: &File| file.maker == maker.name();
        outputs.retain(|path| self.files.get(*path).is_none_or(is_own));
        outputs.dedup();
        let mut origins = BTreeSet::from_iter(inputs.iter().flat_map(|it| it.origins.clone()));
        let starts_flow = origins.is_empty() || call.tool() == Tool::Cc1;
        if starts_flow {
            origins = own_origins(call, &self.temp);
        }
        let shows_origins = decides_on_devices(&maker);
        let written = |piece: &Piece<'_>| match piece {
            Piece::Text(text) => relevant::without_folders(text),
            Piece::Input(path) | Piece::Output(path) if outputs.contains(path) => {
                "<out>".to_owned()
            }
            Piece::Input(path) | Piece::Output(path) => self.name(path, shows_origins),
        };
        let args = pieces
            .iter()
            .map(|arg| arg.iter().map(written).collect::<String>());
        let job = Job::new(call.tool(), fwdcheck_core::with_lists_apart(args));

        let has_parts = maker == Tool::Bundler && outputs.len() > 1;
        for (number, path) in (1..).zip(outputs) {
            let mut origins = origins.clone();
            if has_parts {
                origins = origins.iter().map(|it| format!("{it}#{number}")).collect();
            }
            let maker = maker.name().to_owned();
            self.files.insert(path.to_owned(), File { maker, origins });
        }
        job
    }

    fn pieces<'a>(&self, before: &str, mut arg: &'a str) -> Vec<Piece<'a>> {
        let is_output = SEPARATE_OUTPUTS.contains(&before)
            || JOINED_OUTPUTS.iter().any(|option| arg.starts_with(option));
        let temp_file = if is_output {
            Piece::Output
        } else {
            Piece::Input
        };
        let mut pieces = Vec::new();
        while let Some((text, rest)) = arg.split_once(&self.temp) {
            let (path, rest) = rest.split_at(end_of_temp_name(rest));
            pieces.extend([Piece::Text(text), temp_file(path)]);
            arg = rest;
        }
        pieces.push(Piece::Text(arg));
        pieces
    }

    /// sycl-post-link names its modules after its table: `a_0.bc` beside `a.table`.
    fn file(&self, path: &str) -> Option<&File> {
        let of_table = || {
            let stem = path.rsplit_once('_')?.0;
            self.files
                .get(&format!("{}.table", stem.trim_end_matches("_esimd")))
        };
        self.files.get(path).or_else(of_table)
    }

    fn name(&self, path: &str, with_origins: bool) -> String {
        match (self.file(path), unpacked(path)) {
            (Some(File { maker, origins }), _) if with_origins && !origins.is_empty() => {
                let origins = Vec::from_iter(origins.iter().cloned()).join(" ");
                format!("<{maker}: {origins}>")
            }
            (Some(file), _) => format!("<{}>", file.maker),
            (None, Some((library, _))) if library.starts_with("lib") => format!("<{library}>"),
            (None, _) => fwdcheck_core::TEMP_FILE.to_owned(),
        }
    }
}

/// Where a file in the wrong place would give code to the wrong device. Other jobs are alike for all
/// targets, and so stand once.
fn decides_on_devices(tool: &Tool) -> bool {
    tool.is_backend()
        || matches!(
            tool,
            Tool::Packager
                | Tool::Bundler
                | Tool::SyclPostLink
                | Tool::LinkerWrapper
                | Tool::Linker
        )
}

/// The linker wrapper names an image that it unpacks `INPUT-TRIPLE-ARCH-RANDOM`. This gives the
/// input, and the triple with the arch.
fn unpacked(path: &str) -> Option<(&str, String)> {
    let name = path.rsplit('/').next()?;
    Triple::ALL.into_iter().find_map(|triple| {
        let (input, rest) = name.split_once(&format!("-{}-", triple.full_name()))?;
        let arch = rest.rsplit_once('-').map_or("", |(arch, _)| arch);
        Some((input, format!("{}:{arch}", triple.short_name())))
    })
}

/// Whose code a job reads that takes no other job's output.
fn own_origins(call: &PrintedCall, temp: &str) -> BTreeSet<String> {
    if call.tool() == Tool::Cc1 {
        let triple = call.value_after("-triple").and_then(Triple::parse);
        let target = marks::target_macros(call).find_map(marks::target_of_macro);
        let target = triple.map(|triple| target.unwrap_or_else(|| triple.short_name().to_owned()));
        let source = call.value_after("-main-file-name").unwrap_or_default();
        return [format!("{source}@{}", target.as_deref().unwrap_or("host"))].into();
    }
    let origin = |arg: &String| match arg.contains(temp) {
        true => unpacked(arg)
            .filter(|(input, _)| !input.starts_with("lib"))
            .map(|it| it.1),
        false => relevant::users_file(arg).map(str::to_owned),
    };
    call.args.iter().filter_map(origin).collect()
}
