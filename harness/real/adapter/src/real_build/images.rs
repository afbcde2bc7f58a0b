//! Reading what a real build wrote.

use std::collections::BTreeSet;
use std::path::Path;

use fwdcheck_binary::Error;
use fwdcheck_core::program::{Contents, Image, Kernel, Property};
use fwdcheck_core::{Job, LinkedImage, Tool, Triple};

use super::marks::{self, Marks};
use crate::printed::{self, PrintedCall};

/// Starts the output of `backend.sh`.
const BACKEND_OUTPUT: &[u8] = b"fwdcheck-backend\0";

/// The finished images of a file, with the machine's paths still in their backends' arguments.
pub fn read(file: &Path, marks: &Marks, scratch: &Path) -> Result<Vec<LinkedImage>, Error> {
    let mut images = fwdcheck_binary::read_with_contents(file)?.images;
    images.retain(|image| image.linked);
    let finished = images.iter().filter_map(|it| linked(it, marks, scratch));
    Ok(finished.collect())
}

fn linked(image: &Image, marks: &Marks, scratch: &Path) -> Option<LinkedImage> {
    let (triple, contents) = (image.target.triple()?, image.contents.as_ref()?);
    let output = contents.code.strip_prefix(BACKEND_OUTPUT);
    let (call, code) = match output.and_then(printed::counted_words) {
        Some((words, input)) => (PrintedCall::of_words(words), input),
        None => (None, &contents.code[..]),
    };
    // Community clang compiles for one triple, whatever the backend.
    let by_backend = match &call {
        Some(call) if marks.is_community && call.tool() == Tool::OpenclAot => Some(Triple::Cpu),
        Some(_) if marks.is_community => Some(Triple::Gpu),
        _ => None,
    };
    let triple = by_backend.unwrap_or(triple);
    let read = |kernels: &[Kernel]| {
        let mut read = marks.read(kernels, triple);
        read.iter_mut()
            .for_each(|mark| mark.triple = by_backend.unwrap_or(mark.triple));
        read
    };
    let listed = read(&image.kernels);
    let module = fwdcheck_binary::read_spirv(code).unwrap_or_default();
    let mut traits = traits(image, contents);
    // A program that is run may have the real ocloc's code, or a stand-in's.
    let is_marked = !listed.is_empty() || image.kernels.is_empty();
    if is_marked || !triple.is_spir_aot() {
        traits.extend(module.declarations);
    }
    let entries = image.kernels.iter().map(Kernel::to_string);
    let entries = BTreeSet::from_iter(entries.filter(|it| !it.starts_with(marks::NAME)));
    traits.extend(entries.iter().map(|it| format!("entry={it}")));
    let names_folder = scratch.file_name().is_some_and(|name| {
        code.windows(name.len())
            .any(|it| it == name.as_encoded_bytes())
    });
    Some(LinkedImage {
        triple,
        backend: match triple.is_spir_aot() {
            true => call.as_ref().map(PrintedCall::to_job),
            false => Some(stored_options(image, triple)),
        },
        kernels: if triple.is_spir() {
            read(&module.kernels)
        } else {
            listed.clone()
        },
        listed,
        traits,
        arch: image.arch.clone(),
        is_unregistered: image.is_unregistered,
        code: (!names_folder && is_marked).then(|| blake3::hash(code).to_string()),
    })
}

/// What an image holds for the runtime, as a job of a trace.
pub fn stored_options(image: &Image, triple: Triple) -> Job {
    jit_image(&image.compile_options, &image.link_options, triple)
}

pub fn jit_image(compile: &str, link: &str, triple: Triple) -> Job {
    let fields = [
        ("compile-opts", compile),
        ("link-opts", link),
        ("target", triple.short_name()),
    ];
    let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let args = given.map(|(key, value)| format!("-{key}={value}"));
    Job::new(Tool::JitImage, args)
}

fn traits(image: &Image, contents: &Contents) -> Vec<String> {
    let mut traits = Vec::new();
    traits.extend(image.compressed.then(|| "compressed".to_owned()));
    traits.extend(image.arch.iter().map(|arch| format!("arch={arch}")));
    traits.extend(image.needs.aspects.iter().map(|it| format!("needs={it}")));
    if image.target.triple().is_some_and(Triple::is_spir_aot) {
        let options = [&image.compile_options, &image.link_options].into_iter();
        let given = options.filter(|it| !it.is_empty());
        traits.extend(given.map(|it| format!("stores={it}")));
    }
    for property in &contents.properties {
        let set = property.set.trim_start_matches("SYCL/");
        // Others are named after kernels and variables, or hold bytes.
        if let Some(number) = property.number.filter(|_| !property.name.starts_with("_Z")) {
            traits.push(format!("{}={number}", property.name));
        } else {
            traits.push(format!("properties={set}"));
            let is_told = matches!(&*property.name, "aspects" | "compile_target");
            traits.extend((!is_told).then(|| detailed(set, property)));
        }
    }
    traits.sort_unstable();
    traits.dedup();
    traits
}

/// `syclKernelParamOpt=Name:02`.
fn detailed(set: &str, property: &Property) -> String {
    /// Longer values go by their hashes.
    const MAX_BYTES: usize = 48;
    let words = set
        .split(|c: char| !c.is_ascii_alphabetic())
        .filter(|it| !it.is_empty());
    let key = String::from_iter(words.map(|it| it[..1].to_ascii_uppercase() + &it[1..]));
    // A name that is local to its source starts with a random word.
    let name = Kernel::new(property.name.rsplit("____").next().unwrap_or_default());
    let bytes = &property.bytes;
    let value = match property.number {
        Some(number) => number.to_string(),
        None if bytes.len() > MAX_BYTES => format!("{:.12}", blake3::hash(bytes).to_hex()),
        None => bytes.iter().map(|it| format!("{it:02x}")).collect(),
    };
    format!("sycl{key}={name}:{value}")
}
