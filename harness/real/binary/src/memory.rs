//! A host file as the loader or the linker would lay it out, so that its pointers can be followed.

use std::ops::Range;

use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{
    Endianness, File, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, ReadRef,
    RelocationKind, RelocationTarget, elf,
};

use crate::error::{Placed, Result, damaged};
use crate::window::Window;

struct Region {
    address: u64,
    /// Its bytes in the file.
    place: Range<u64>,
}

/// It speaks in offsets of the file. An object has no addresses yet, so there they are its offsets.
pub struct Memory {
    file: Window,
    is_object: bool,
    /// Sorted by address.
    regions: Vec<Region>,
    /// The offset of each pointer that a relocation fills in, with its address. Sorted.
    relocated: Vec<(u64, u64)>,
}

impl Memory {
    pub fn of<'a, R: ReadRef<'a>>(file: &Window, host: &File<'a, R>) -> Result<Self> {
        let mut memory = Self {
            file: file.clone(),
            is_object: host.kind() == ObjectKind::Relocatable,
            regions: Vec::new(),
            relocated: Vec::new(),
        };
        if memory.is_object {
            memory.lay_out_object(host)?;
        } else {
            for segment in host.segments() {
                memory.add_region(segment.address(), segment.file_range())?;
            }
        }
        memory.regions.sort_by_key(|region| region.address);
        // A Windows program holds its pointers as they are at its preferred address.
        if let File::Elf64(elf) = host {
            memory.relocate_dynamically(elf)?;
        }
        memory.relocated.sort_unstable();
        Ok(memory)
    }

    fn add_region(&mut self, address: u64, (offset, len): (u64, u64)) -> Result<()> {
        if len > 0 {
            (self.file.check(offset, len)).at(|| format!("the segment at {address:#x}"))?;
            let place = offset..offset + len;
            self.regions.push(Region { address, place });
        }
        Ok(())
    }

    fn lay_out_object<'a, R: ReadRef<'a>>(&mut self, host: &File<'a, R>) -> Result<()> {
        let offset_of = |target| {
            let RelocationTarget::Symbol(index) = target else {
                return None;
            };
            let symbol = host.symbol_by_index(index).ok()?;
            let section = host.section_by_index(symbol.section_index()?).ok()?;
            section.file_range()?.0.checked_add(symbol.address())
        };
        for section in host.sections() {
            let Some((start, len)) = section.file_range() else {
                continue;
            };
            self.add_region(start, (start, len))?;
            for (offset, relocation) in section.relocations() {
                let is_pointer =
                    relocation.kind() == RelocationKind::Absolute && relocation.size() == 64;
                let Some(target) = offset_of(relocation.target()).filter(|_| is_pointer) else {
                    continue;
                };
                let place = start.wrapping_add(offset);
                let addend = match relocation.has_implicit_addend() {
                    true => self.file.u64(place)?,
                    false => relocation.addend() as u64,
                };
                self.relocated.push((place, target.wrapping_add(addend)));
            }
        }
        Ok(())
    }

    /// By the dynamic segment, as section headers may be stripped. Packed relative relocations
    /// need nothing: their addresses stand in place.
    fn relocate_dynamically<'a, R: ReadRef<'a>>(
        &mut self,
        host: &ElfFile64<'a, Endianness, R>,
    ) -> Result<()> {
        const ENTRY: u64 = 24;
        let endian = host.endian();
        for segment in host.elf_program_headers() {
            let tags = segment.dynamic(endian, host.data())?.unwrap_or_default();
            let value = |tag| Some(tags.iter().find(|it| it.tag(endian) == tag)?.val(endian));
            let Some((address, size)) = value(elf::DT_RELA).zip(value(elf::DT_RELASZ)) else {
                continue;
            };
            let Some(table) = self.offset_of(address) else {
                return Err(damaged("its relocations lie outside the file"));
            };
            let table = self.file.part(table, size).at(|| "its relocations")?;
            for entry in (0..size / ENTRY).map(|index| index * ENTRY) {
                let is_relative = table.u32(entry + 12)? == 0;
                if let Some(place) = self.offset_of(table.u64(entry)?).filter(|_| is_relative) {
                    self.relocated.push((place, table.u64(entry + 16)?));
                }
            }
        }
        Ok(())
    }

    pub fn file(&self) -> &Window {
        &self.file
    }

    /// The parts of the file that are loaded, each from an address that a pointer could stand at.
    pub fn aligned_parts(&self) -> impl Iterator<Item = Range<u64>> {
        self.regions.iter().map(|region| {
            // An object's section is aligned only when it is linked.
            let padding = if self.is_object {
                0
            } else {
                region.address.wrapping_neg() % 8
            };
            region.place.start + padding..region.place.end
        })
    }

    fn offset_of(&self, address: u64) -> Option<u64> {
        let after = self.regions.partition_point(|it| it.address <= address);
        let region = &self.regions[after.checked_sub(1)?];
        let offset = region.place.start.checked_add(address - region.address)?;
        // A pointer to the end of an array may be one past the region.
        (offset <= region.place.end).then_some(offset)
    }

    /// The address that the pointer at `offset` holds once it is loaded.
    pub fn pointer(&self, offset: u64) -> Result<u64> {
        match self.relocated.binary_search_by_key(&offset, |it| it.0) {
            Ok(index) => Ok(self.relocated[index].1),
            Err(_) => self.file.u64(offset),
        }
    }

    /// Where the pointer at `offset` leads, unless it is null or leads out of the file.
    pub fn follow(&self, offset: u64) -> Result<Option<u64>> {
        let address = self.pointer(offset)?;
        Ok(self.offset_of(address).filter(|_| address != 0))
    }

    /// The string that the pointer at `offset` leads to; empty for a null pointer.
    pub fn text(&self, offset: u64) -> Result<String> {
        match self.follow(offset)? {
            Some(text) => self.file.text(text),
            None if self.pointer(offset)? == 0 => Ok(String::new()),
            None => Err(damaged("a string lies outside the file")),
        }
    }

    /// The bytes between the pointer at `offset` and the one after it.
    pub fn span(&self, offset: u64) -> Result<Range<u64>> {
        let (begin, end) = (self.pointer(offset)?, self.pointer(offset + 8)?);
        if begin == end {
            return Ok(0..0);
        }
        let Some((start, len)) = self.follow(offset)?.zip(end.checked_sub(begin)) else {
            return Err(damaged(format!(
                "the range from {begin:#x} to {end:#x} lies outside the file"
            )));
        };
        self.file.check(start, len)?;
        Ok(start..start + len)
    }
}
