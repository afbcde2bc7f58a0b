//! LLVM's offload binaries: the images of the new model's objects and of community clang's programs.

use std::io::Read;

use fwdcheck_core::program::{ArchName, Format, Image, Kernel, Target};

use crate::code;
use crate::error::{Error, Result, damaged};
use crate::magic::Kind;
use crate::window::Window;

const ENTRY_BYTES: u64 = 40;
/// The offload kind was a number, with one of its own for SYCLBIN, and is now a bit.
const SYCL_OFFLOAD_KINDS: [u16; 3] = [4, 5, 8];

/// The SYCL images of a run of offload binaries, with any padding between them.
pub fn images(section: &Window) -> Result<Vec<Image>> {
    let mut images = Vec::new();
    let mut offset = 0;
    while offset < section.len() {
        if section.array(offset)? == [0] {
            offset += 1;
            continue;
        }
        let rest = section.rest(offset)?;
        if Kind::of(&rest)? != Kind::OffloadBinary {
            return Err(damaged(format!("no offload binary starts at {offset}")));
        }
        let binary = rest.part(0, rest.u64(8)?)?;
        read_binary(&binary, &mut images)?;
        offset += binary.len();
    }
    Ok(images)
}

/// Version 2 has several entries and sized values, and version 3 may be compressed.
fn read_binary(binary: &Window, images: &mut Vec<Image>) -> Result<()> {
    let version = binary.u32(4)?;
    let count = match version {
        1 => 1,
        2 | 3 => binary.u64(24)?,
        _ => {
            let what = format!("an offload binary of version {version}");
            return Err(Error::Unsupported(what));
        }
    };
    let compressed = version == 3 && binary.u64(32)? != 0;
    let binary = &if compressed {
        decompressed(binary)?
    } else {
        binary.clone()
    };
    let entries = binary.part(binary.u64(16)?, count.saturating_mul(ENTRY_BYTES))?;
    for index in 0..count {
        let entry = entries.part(index * ENTRY_BYTES, ENTRY_BYTES)?;
        if !SYCL_OFFLOAD_KINDS.contains(&entry.u16(2)?) {
            continue;
        }
        let bytes = binary.part(entry.u64(24)?, entry.u64(32)?)?;
        if Kind::of(&bytes)? == Kind::Syclbin {
            images.extend(syclbin_images(&bytes)?);
            continue;
        }
        let (mut image, has_symbols) =
            described(binary, &entry, if version == 1 { 16 } else { 24 })?;
        image.compressed = compressed;
        code::read(&mut image, &bytes)?;
        image.linked = has_symbols || !matches!(image.format, Format::Bitcode | Format::Spirv);
        images.push(image);
    }
    Ok(())
}

/// Offsets count from the header, which is not compressed.
fn decompressed(binary: &Window) -> Result<Window> {
    const HEADER_BYTES: u64 = 40;
    let body = binary.rest(HEADER_BYTES)?;
    if Kind::of(&body)? != Kind::Zstd {
        return Err(Error::Unsupported(
            "an offload binary that is compressed with zlib".to_owned(),
        ));
    }
    let header = binary.part(0, HEADER_BYTES)?.reader();
    binary.unpacked(header.chain(body.zstd_decoder()?), Some(binary.u64(32)?))
}

/// An empty image with what an entry's pairs of key and value say of it, and whether they list its
/// kernels, as they do after `clang-sycl-linker`.
fn described(binary: &Window, entry: &Window, pair_bytes: u64) -> Result<(Image, bool)> {
    let count = entry.u64(16)?;
    let pairs = binary.part(entry.u64(8)?, count.saturating_mul(pair_bytes))?;
    let mut image = Image::new(Target::Other("unknown".to_owned()));
    let mut has_symbols = false;
    for pair in (0..count).map(|index| index * pair_bytes) {
        let value = || binary.text(pairs.u64(pair + 8)?);
        match &*binary.text(pairs.u64(pair)?)? {
            "triple" => image.target = Target::parse(&value()?),
            "arch" => image.arch = ArchName::parse(&value()?),
            "compile-opts" => image.compile_options = value()?,
            "link-opts" => image.link_options = value()?,
            // Only a sized value can hold the table.
            "symbols" if pair_bytes > 16 => {
                image.kernels =
                    symbols(&binary.part(pairs.u64(pair + 8)?, pairs.u64(pair + 16)?)?)?;
                has_symbols = true;
            }
            _ => {}
        }
    }
    Ok((image, has_symbols))
}

/// A count, then each name's offset and size, then the names.
fn symbols(table: &Window) -> Result<Vec<Kernel>> {
    let count = u64::from(table.u32(0)?);
    let rows = table.part(4, count * 8)?;
    let mut unclaimed = table.len();
    let name = |row| {
        let [offset, size] = [rows.u32(row * 8)?, rows.u32(row * 8 + 4)?].map(u64::from);
        // Rows that share their bytes could claim any amount of memory.
        unclaimed = (unclaimed.checked_sub(size)).ok_or_else(|| damaged("kernel names overlap"))?;
        Ok(Kernel::new(table.bytes(offset, size)?))
    };
    (0..count).map(name).collect()
}

/// A SYCLBIN file is a header, a row for each module and each image, their metadata, and their code.
pub fn syclbin_images(file: &Window) -> Result<Vec<Image>> {
    const HEADER_BYTES: u64 = 56;
    const ROW_BYTES: u64 = 32;
    let version = file.u32(4)?;
    if version != 1 {
        return Err(Error::Unsupported(format!("SYCLBIN of version {version}")));
    }
    let rows = HEADER_BYTES + ROW_BYTES * u64::from(file.u32(8)?);
    let count = u64::from(file.u32(12)?) + u64::from(file.u32(16)?);
    let metadata = file.part(rows + count * ROW_BYTES, file.u64(24)?)?;
    let code = file.rest((rows + count * ROW_BYTES + metadata.len()).next_multiple_of(8))?;
    let image = |row| code::bare_image(&code.part(file.u64(row + 16)?, file.u64(row + 24)?)?);
    (0..count)
        .map(|index| image(rows + index * ROW_BYTES))
        .collect()
}
