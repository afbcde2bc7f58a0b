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
    let mut constructors = foldhash::HashSet::default();
    for symbol in host.symbols().filter(|it| it.is_local()) {
        let is_small_function = symbol.kind() == SymbolKind::Text && symbol.size() <= MAX_BYTES;
        if is_small_function && symbol.name_bytes() == Ok(b"sycl.descriptor_reg") {
            constructors.insert(symbol.address());
        }
    }
    if constructors.is_empty() {
        return Ok(false);
    }
    let sections = host.sections();
    for section in sections.filter(|it| matches!(it.name(), Ok(".init_array" | ".ctors"))) {
        let (start, len) = section.file_range().unwrap_or_default();
        for offset in (0..len / 8).map(|index| start + index * 8) {
            if constructors.contains(&memory.pointer(offset)?) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
