//! Finding the images of one ELF or Windows program, library or object.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashSet;
use fwdcheck_core::program::{Image, Program};
use object::{File, Object, ObjectKind, ObjectSection, ReadRef};

use crate::bundle::{self, Entry};
use crate::error::{Error, Placed, Result, damaged};
use crate::magic::{BUNDLE, Kind};
use crate::memory::Memory;
use crate::window::Window;
use crate::{code, descriptor, offload, registration};

/// Each image's address and size, for tools. The runtime does not read it.
const IMAGE_LIST: &str = ".tgtimg";
/// Where community clang puts finished code.
const FINISHED_SECTION: &str = ".sycl_fatbin";
/// Windows programs cut a section's name to 8 characters.
const OFFLOAD_SECTIONS: [&str; 4] = [".llvm.offloading", ".llvm.of", FINISHED_SECTION, ".sycl_fa"];

struct Section {
    name: String,
    /// Where its bytes are in the file.
    place: Range<u64>,
    bytes: Window,
}

pub fn read(file: &Window) -> Result<Program> {
    if !is_for_64_bit_host(file)? {
        return Ok(Program::default());
    }
    let tables = file.tables();
    let len = file.len();
    let host = File::parse(&tables)
        .map_err(|error| damaged(format!("its headers do not fit its {len} bytes ({error})")))?;
    let sections = sections(file, &host)?;
    let named = |name: &'static str| sections.iter().filter(move |it| it.name == name);

    let is_object = host.kind() == ObjectKind::Relocatable;
    let mut program = Program {
        runtime: runtime(&host),
        ..Program::default()
    };
    // An object names no library, but only one run time reads that section.
    if program.runtime.is_none() && named(FINISHED_SECTION).next().is_some() {
        program.runtime = Some(format!("lib{}.so", Program::COMMUNITY_RUNTIME));
    }
    if !is_object || named(IMAGE_LIST).next().is_some() {
        let memory = Memory::of(file, &host)?;
        let found = descriptor::scan(&memory)?;
        check_none_is_missed(&memory, &sections, found.images.iter().map(|it| it.0.start))?;
        let is_unregistered = match &host {
            File::Elf64(elf) if !is_object && !found.images.is_empty() => {
                registration::is_missing(elf, &memory, program.runtime.is_some())?
            }
            _ => false,
        };
        for (_, mut image) in found.images {
            image.is_unregistered = is_unregistered;
            program.images.push(image);
        }
        program.other_binaries = found.other_binaries;
    }
    // A program may keep its objects' sections, whose code the link has already finished.
    let has_own_images = !is_object && !program.images.is_empty();
    for section in &sections {
        let found = match section.name.strip_prefix(BUNDLE) {
            // A finished image's section has only the first part of the triple in its name.
            Some(id) if is_object && id.matches('-').count() > 1 => {
                bundled_images(id, &section.bytes)
            }
            _ if OFFLOAD_SECTIONS.contains(&&*section.name) && !has_own_images => {
                offload::images(&section.bytes)
            }
            _ => continue,
        };
        for mut image in found.at(|| format!("section {}", section.name))? {
            image.linked |= !is_object || section.name == FINISHED_SECTION;
            program.images.push(image);
        }
    }
    if let Some(comment) = named(".comment").next() {
        program.compilers = compilers(comment)?;
    }
    if has_aspects_of_2026(&program) {
        let images = program.images.iter_mut();
        for aspect in images.flat_map(|it| &mut it.needs.aspects) {
            *aspect = aspect.renumbered();
        }
    }
    Ok(program)
}

/// They came with version 9 of the run time. An object names none, so there its compiler tells.
fn has_aspects_of_2026(program: &Program) -> bool {
    let number = |text: &str| {
        let mut numbers = text.split(|it: char| !it.is_ascii_digit());
        numbers.find(|it| !it.is_empty())?.parse::<u32>().ok()
    };
    let is_of_2026 = |banner: &String| banner.contains("oneAPI") && number(banner) >= Some(2026);
    match &program.runtime {
        Some(runtime) => number(runtime) >= Some(9),
        None => program.compilers.iter().any(is_of_2026),
    }
}

/// An object whose host code is bitcode, as under `-flto`, is a bundle and has no sections.
pub fn read_bundled(entries: Vec<Entry>) -> Result<Program> {
    let mut binary = Program::default();
    for entry in entries {
        (binary.images).extend(bundled_images(&entry.id, &entry.bytes)?);
    }
    Ok(binary)
}

/// DPC++ has no other hosts, and a DOS program or a text that starts with `MZ` is none at all.
fn is_for_64_bit_host(file: &Window) -> Result<bool> {
    const PE_HEADER: u64 = 0x3c;
    const PE32: u16 = 0x10b;
    Ok(match file.head(6)?[..] {
        [0x7f, .., class, byte_order] => class != 1 && byte_order != 2,
        [b'M', b'Z', ..] if file.head(64)?.contains(&0) => {
            file.u16(u64::from(file.u32(PE_HEADER)?) + 24)? != PE32
        }
        [b'M', b'Z', ..] => return Err(Error::NotBinary),
        _ => true,
    })
}

fn sections<'a, R: ReadRef<'a>>(file: &Window, host: &File<'a, R>) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for section in host.sections() {
        // The name of a long function's own section is more than `object` reads.
        let name = String::from_utf8_lossy(section.name_bytes().unwrap_or_default());
        if let Some((offset, len)) = section.file_range().filter(|(_, len)| *len > 0) {
            sections.push(Section {
                bytes: file.part(offset, len).at(|| format!("section {name}"))?,
                place: offset..offset + len,
                name: name.into_owned(),
            });
        }
    }
    Ok(sections)
}

/// The old model's code for one target in an object: bitcode, or under `-fno-sycl-rdc` a whole
/// object with finished images.
fn bundled_images(id: &str, bytes: &Window) -> Result<Vec<Image>> {
    let Some(mut image) = bundle::image_of_id(id) else {
        return Ok(Vec::new());
    };
    if Kind::of(bytes)? == Kind::Object {
        return Ok(read(&bytes.clone().nested()?)?.images);
    }
    (image.linked, image.is_bundled) = (false, true);
    code::read(&mut image, bytes)?;
    Ok(vec![image])
}

/// Holds the images `found`, by their offsets, against the file's own list. A descriptor that is
/// damaged, or of a layout to come, would otherwise make the file look as if it had less code.
fn check_none_is_missed(
    memory: &Memory,
    sections: &[Section],
    found: impl Iterator<Item = u64>,
) -> Result<()> {
    let found: HashSet<_> = found.collect();
    // OpenMP lists its images too, each wrapped as an ELF library.
    let is_openmp = |start| {
        (memory.file().rest(start))
            .and_then(|image| Kind::of(&image))
            .is_ok_and(|kind| kind == Kind::Program)
    };
    let is_accounted_for = |start: u64| found.contains(&start) || is_openmp(start);
    let holds_images = |section: &&Section| {
        let id = section.name.strip_prefix(BUNDLE).unwrap_or_default();
        id.starts_with("sycl-") && id.matches('-').count() == 1
    };
    if found.is_empty()
        && let Some(section) = sections.iter().find(holds_images)
    {
        let name = &section.name;
        return Err(damaged(format!(
            "no descriptor of a known layout leads to section {name}"
        )));
    }
    for list in sections.iter().filter(|it| it.name == IMAGE_LIST) {
        let count = list.bytes.len() / 16;
        for index in 0..count {
            let row = list.place.start + index * 16;
            if memory.file().u64(row + 8)? > 0 && !memory.follow(row)?.is_some_and(is_accounted_for)
            {
                return Err(damaged(format!(
                    "{IMAGE_LIST} lists {count} images, and number {} has no descriptor of a known layout",
                    index + 1
                )));
            }
        }
    }
    Ok(())
}

fn compilers(comment: &Section) -> Result<Vec<String>> {
    let text = comment.bytes.head(64 << 10)?;
    let banners = text.split(|byte| *byte == 0).map(String::from_utf8_lossy);
    let can_offload = |banner: &str| banner.contains("DPC++") || banner.contains("clang version");
    let banners = banners.filter(|it| can_offload(it)).map(String::from);
    Ok(Vec::from_iter(BTreeSet::from_iter(banners)))
}

fn runtime<'a, R: ReadRef<'a>>(host: &File<'a, R>) -> Option<String> {
    let libraries = host.import_libraries().ok()?.map_while(|it| it.ok());
    let mut names = libraries.map(|library| String::from_utf8_lossy(library.name()).into_owned());
    names.find(|name| {
        name.trim_start_matches("lib").starts_with("sycl") || name.contains("LLVMSYCL")
    })
}
