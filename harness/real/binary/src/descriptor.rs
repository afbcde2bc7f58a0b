//! The descriptors through which the SYCL runtime finds a program's images.
//!
//! Symbols may be stripped and section names cut, so they are found by their look: a version, the
//! offload kind, a format, and then a pointer to a target's name.

use std::ops::Range;

use fwdcheck_core::devices::targets::INTEL_GPU_PREFIX;
use fwdcheck_core::program::{ArchName, Aspect, Image, Kernel, Property, Target};

use crate::code;
use crate::error::{Placed, Result};
use crate::magic::Kind;
use crate::memory::Memory;

const SYCL_OFFLOAD_KIND: u8 = 4;
/// Earlier versions have two more pointers, to a manifest, before those to the code.
const FIRST_VERSION_WITHOUT_MANIFEST: u8 = 3;
const NUMBER_PROPERTY: u32 = 1;
const SCANNED_AT_ONCE: u64 = 256 << 10;
/// So many words are passed over together.
const BLOCK: usize = 64;

/// What the loaded parts of a file hold.
#[derive(Default)]
pub struct Scanned {
    /// Each with the place of its code in the file.
    pub images: Vec<(Range<u64>, Image)>,
    pub other_binaries: Vec<Image>,
}

pub fn scan(memory: &Memory) -> Result<Scanned> {
    let (mut found, [descriptors, elf_headers]) = (Scanned::default(), candidates(memory)?);
    for offset in descriptors {
        if let Some(target) = target_at(memory, offset)? {
            let place = || format!("image {} ({target})", found.images.len() + 1);
            let image = read(memory, offset, target.clone()).at(place)?;
            found.images.push(image);
        }
    }
    let mut taken = Vec::from_iter(found.images.iter().map(|(place, _)| place));
    taken.sort_unstable_by_key(|it| it.start);
    for offset in elf_headers {
        let is_taken = taken[..taken.partition_point(|it| it.start <= offset)]
            .last()
            .is_some_and(|it| it.contains(&offset));
        let bytes = memory.file().rest(offset)?;
        // Any data may look like the start of one.
        if !is_taken && !bytes.keeps_contents && Kind::of(&bytes)? == Kind::GpuBinary {
            found.other_binaries.extend(code::bare_image(&bytes).ok());
        }
    }
    Ok(found)
}

/// Where a descriptor may start, and where an ELF file may.
fn candidates(memory: &Memory) -> Result<[Vec<u64>; 2]> {
    let mut offsets = [Vec::new(), Vec::new()];
    let mut buffer = Vec::new();
    for part in memory.aligned_parts() {
        for start in part.clone().step_by(SCANNED_AT_ONCE as usize) {
            buffer.resize(SCANNED_AT_ONCE.min(part.end - start) as usize, 0);
            memory.file().read_into(start, &mut buffer)?;
            let blocks = buffer.as_chunks::<8>().0.chunks(BLOCK).enumerate();
            let words = blocks
                .filter(|(_, it)| may_hold_a_start(it))
                .flat_map(|(at, block)| (at * BLOCK..).zip(block));
            for (index, word) in words {
                match word {
                    [1..=15, 0, SYCL_OFFLOAD_KIND, 0..=15, 0, 0, 0, 0] => {
                        offsets[0].push(start + 8 * index as u64)
                    }
                    [0x7f, b'E', b'L', b'F', ..] => offsets[1].push(start + 8 * index as u64),
                    _ => {}
                }
            }
        }
    }
    for offsets in &mut offsets {
        offsets.sort_unstable();
        offsets.dedup();
    }
    Ok(offsets)
}

/// With no early exit, the loop is vectorised.
fn may_hold_a_start(words: &[[u8; 8]]) -> bool {
    const ELF: u32 = u32::from_le_bytes(*b"\x7fELF");
    const DESCRIPTOR: u32 = u32::from_le_bytes([0, 0, SYCL_OFFLOAD_KIND, 0]);
    let (halves, _) = words.as_flattened().as_chunks::<4>();
    let halves = halves.iter().map(|it| u32::from_le_bytes(*it));
    halves.fold(false, |found, it| {
        found | (it == ELF) | (it & 0xf0ff_fff0 == DESCRIPTOR)
    })
}

/// Any table of small numbers starts like a descriptor; only a descriptor goes on to name a target.
fn target_at(memory: &Memory, offset: u64) -> Result<Option<Target>> {
    if memory.file().check(offset, 80).is_err() {
        return Ok(None);
    }
    let Some(name) = memory.follow(offset + 8)? else {
        return Ok(None);
    };
    let name = memory.file().rest(name)?;
    let name = name.part(0, name.len().min(64))?.text(0)?;
    let target = Target::parse(&name);
    let others = ["spir64_", "llvm_nvptx", "llvm_amdgcn", "<unknown>"];
    let is_target = target.triple().is_some() || others.iter().any(|it| name.starts_with(it));
    Ok(is_target.then_some(target))
}

fn read(memory: &Memory, offset: u64, target: Target) -> Result<(Range<u64>, Image)> {
    let [version] = memory.file().array(offset)?;
    let mut image = Image::new(target);
    image.compile_options = memory.text(offset + 16).at(|| "its compile options")?;
    image.link_options = memory.text(offset + 24).at(|| "its link options")?;
    let has_manifest = version < FIRST_VERSION_WITHOUT_MANIFEST;
    let ranges = offset + if has_manifest { 48 } else { 32 };
    let entries = memory.span(ranges + 16);
    image.kernels = (entries.and_then(|it| kernels(memory, it))).at(|| "its kernels")?;
    let sets = memory.span(ranges + 32);
    (sets.and_then(|it| read_properties(memory, it, &mut image))).at(|| "its properties")?;
    let code = memory.span(ranges)?;
    let bytes = memory.file().part(code.start, code.end - code.start)?;
    code::read(&mut image, &bytes)?;
    Ok((code, image))
}

/// An entry starts with a null pointer. In the short form its name follows; in the long form, which
/// the new offload model writes, a version of 1 and the offload kind do.
fn kernels(memory: &Memory, entries: Range<u64>) -> Result<Vec<Kernel>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let second = memory.pointer(entries.start + 8)?;
    let is_long = matches!(second.to_le_bytes(), [1, 0, 0..=16, 0, 0, 0, 0, 0])
        && (entries.end - entries.start).is_multiple_of(56);
    let (size, name) = if is_long { (56, 24) } else { (32, 8) };
    let names = entries.step_by(size).map(|entry| memory.text(entry + name));
    names.map(|name| name.map(Kernel::new)).collect()
}

/// A set is a name and an array of properties. A property is a name, the address of a value, a type,
/// and the value's size, or the value itself if it is a number.
fn read_properties(memory: &Memory, sets: Range<u64>, image: &mut Image) -> Result<()> {
    let mut exported = foldhash::HashSet::default();
    for set in sets.step_by(24) {
        let properties = memory.span(set + 8)?.step_by(32);
        let set = memory.text(set)?;
        if memory.file().keeps_contents {
            let kept = &mut image.contents.get_or_insert_default().properties;
            for property in properties.clone() {
                let is_number = memory.file().u32(property + 16)? == NUMBER_PROPERTY;
                kept.push(Property {
                    set: set.clone(),
                    name: memory.text(property)?,
                    number: Some(memory.file().u64(property + 24)?).filter(|_| is_number),
                    bytes: if is_number {
                        Vec::new()
                    } else {
                        array(memory, property)?
                    },
                });
            }
        }
        match &*set {
            "SYCL/device requirements" | "SYCL/misc properties" => {
                for property in properties {
                    read_property(memory, property, image)?;
                }
            }
            "SYCL/kernel names" if image.kernels.is_empty() => {
                for property in properties {
                    image.kernels.push(Kernel::new(memory.text(property)?));
                }
            }
            "SYCL/exported symbols" => {
                for property in properties {
                    exported.insert(Kernel::new(memory.text(property)?));
                }
            }
            _ => {}
        }
    }
    image.exports_functions = !exported.is_empty();
    image.kernels.retain(|kernel| !exported.contains(kernel));
    Ok(())
}

fn array(memory: &Memory, property: u64) -> Result<Vec<u8>> {
    let file = memory.file();
    // It starts with its own length in bits.
    match memory.follow(property + 8)? {
        Some(start) => file.bytes(start + 8, file.u64(property + 24)?.saturating_sub(8)),
        None => Ok(Vec::new()),
    }
}

fn read_property(memory: &Memory, property: u64, image: &mut Image) -> Result<()> {
    let number = memory.file().u64(property + 24)?;
    let array = || array(memory, property);
    match &*memory.text(property)? {
        "aspects" => {
            let bytes = array()?;
            let numbers = bytes.as_chunks().0.iter();
            image.needs.aspects = numbers.map(|it| Aspect(u32::from_le_bytes(*it))).collect();
        }
        "reqd_sub_group_size" => {
            let size = array()?.first_chunk().copied().map(u32::from_le_bytes);
            image.needs.sub_group_size = size.or(Some(number as u32));
        }
        "compile_target" => {
            let target = array()?;
            let target = String::from_utf8_lossy(&target);
            let gpu = target.trim_end_matches('\0').strip_prefix(INTEL_GPU_PREFIX);
            image.arch = gpu.and_then(ArchName::parse);
        }
        "sycl-grf-size" => image.properties.registers = Some(number & u64::from(u32::MAX)),
        // The older spelling, in which 2 means large.
        "sycl-register-alloc-mode" => {
            image.properties.registers = Some(if number as u32 == 2 { 256 } else { 0 })
        }
        "optLevel" => image.properties.optimisation_level = Some(number & u64::from(u32::MAX)),
        "isEsimdImage" => image.properties.is_esimd = number as u32 != 0,
        "specConstsReplacedWithDefault" => image.has_default_constants = number != 0,
        _ => {}
    }
    Ok(())
}
