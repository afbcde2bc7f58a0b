//! Whether a linked ELF file hands its images to the SYCL run time.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, ReadRef, SymbolKind};

use crate::error::Result;
use crate::memory::Memory;

/// Only where that is certain: a stripped file that imports the run time's function is taken to call it.
pub fn is_missing<'a, R: ReadRef<'a>>(
    host: &ElfFile64<'a, Endianness, R>,
    memory: &Memory,
    needs_runtime: bool,
) -> Result<bool> {
    /// The constructor is one call.
    const MAX_BYTES: u64 = 64;
    let mut imports = host.dynamic_symbols().filter(|it| it.is_undefined());
    if needs_runtime && !imports.any(|it| it.name_bytes() == Ok(b"__sycl_register_lib")) {
        return Ok(true);
    }
    let candidates = host
        .symbols()
        .filter(|it| it.is_local() && it.kind() == SymbolKind::Text && it.size() <= MAX_BYTES);
    let constructors = foldhash::HashSet::from_iter(
        candidates
            .filter(|it| it.name_bytes() == Ok(b"sycl.descriptor_reg"))
            .map(|it| it.address()),
    );
    for section in host
        .sections()
        .filter(|it| !constructors.is_empty() && matches!(it.name(), Ok(".init_array" | ".ctors")))
    {
        let (start, len) = section.file_range().unwrap_or_default();
        for offset in (0..len / 8).map(|index| start + index * 8) {
            if constructors.contains(&memory.pointer(offset)?) {
                return Ok(false);
            }
        }
    }
    Ok(!constructors.is_empty())
}
