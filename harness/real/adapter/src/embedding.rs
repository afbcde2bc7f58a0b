//! A host object like one that `cc1` has made, with another package of images in it.

use std::mem::offset_of;

use object::LittleEndian;
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};

type Section = SectionHeader64<LittleEndian>;

const SECTION: &[u8] = b".llvm.offloading";
const ALIGNMENT: usize = 8;

#[derive(Debug)]
pub struct Mould {
    object: Vec<u8>,
    /// Where the header of the package's section is.
    header: usize,
}

impl Mould {
    /// Nothing unless `object` is ELF, and holds exactly `package`.
    pub fn of(object: Vec<u8>, package: &[u8]) -> Option<Self> {
        let file = FileHeader64::<LittleEndian>::parse(&*object).ok()?;
        let endian = file.endian().ok()?;
        let sections = file.sections(endian, &*object).ok()?;
        let (index, section) = sections.section_by_name(endian, SECTION)?;
        let table = usize::try_from(file.e_shoff(endian)).ok()?;
        let header = table + index.0 * size_of::<Section>();
        let is_whole = section.data(endian, &*object).ok()? == package;
        is_whole.then_some(Self { object, header })
    }

    pub fn with(&self, package: &[u8]) -> Vec<u8> {
        let mut object = self.object.clone();
        let start = object.len().next_multiple_of(ALIGNMENT);
        object.resize(start, 0);
        object.extend(package);
        for (field, value) in [
            (offset_of!(Section, sh_offset), start),
            (offset_of!(Section, sh_size), package.len()),
        ] {
            object[self.header + field..][..8].copy_from_slice(&(value as u64).to_le_bytes());
        }
        object
    }
}
