//! ocloc's output: a binary for one GPU, or a fat archive of them.

use foldhash::HashSet;
use fwdcheck_core::devices::{IpVersion, OclocRelease};
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, elf};

use crate::error::{Result, damaged};
use crate::image::{Build, Image};
use crate::magic::Kind;
use crate::window::Window;
use crate::{Kernel, archive};

/// The type of the note in `.note.intelgt.compat` that holds the IP version.
const IP_VERSION_NOTE: u32 = 6;
/// IGC's own holder of the functions that are called through pointers.
const FUNCTION_TABLE: &[u8] = b"Intel_Symbol_Table_Void_Program";

/// Whether this archive is ocloc's, which starts with padding, and not a static library.
pub fn is_fat_archive(archive: &Window) -> Result<bool> {
    Ok(archive.head(14)?.ends_with(b"pad_0/"))
}

/// Members are named `64.12.60.7` or `64.dg2`, between padding and a copy of the input.
pub fn read_fat_archive(image: &mut Image, bytes: &Window) -> Result<()> {
    archive::for_each_member(bytes, None, |name, member| {
        let Some(("32" | "64", device)) = name.split_once('.') else {
            return Ok(());
        };
        match Kind::of(member)? {
            Kind::GpuBinary => read_binary(image, member, named_gpu(device)),
            Kind::Zstd => read_binary(image, &member.without_zstd()?, named_gpu(device)),
            _ => Err(damaged("it is no GPU binary")),
        }
    })
}

fn named_gpu(name: &str) -> Option<IpVersion> {
    let listed = |release: OclocRelease| Some(release.catalogue().by_name(name)?.ip);
    let ip = name.parse().ok();
    // 22.43 files a GPU under 0.0.0 unless it was spelt as listed.
    (ip.or_else(|| OclocRelease::ALL.into_iter().find_map(listed))).filter(|ip| ip.bits() != 0)
}

/// Adds one build to `image`. `named` is its GPU unless the binary itself says otherwise.
pub fn read_binary(image: &mut Image, bytes: &Window, named: Option<IpVersion>) -> Result<()> {
    let contents = match bytes.array(4)? {
        [1] => contents::<FileHeader32<Endianness>>(bytes)?,
        _ => contents::<FileHeader64<Endianness>>(bytes)?,
    };
    let mut build = Build::new(contents.ip.or(named), contents.options);
    if let Some(with_code) = contents.kernels {
        if image.kernels.is_empty() {
            image.kernels = with_code;
        } else {
            let with_code: HashSet<_> = with_code.iter().collect();
            let lacking = image.kernels.iter().filter(|it| !with_code.contains(it));
            build.lacks = lacking.cloned().collect();
            build.lacks.sort_unstable();
        }
    }
    image.builds.push(build);
    Ok(())
}

#[derive(Default)]
struct Contents {
    ip: Option<IpVersion>,
    options: String,
    /// Only a zebin lists them where an ELF reader finds them.
    kernels: Option<Vec<Kernel>>,
}

fn contents<Elf: FileHeader<Endian = Endianness>>(bytes: &Window) -> Result<Contents> {
    let tables = bytes.tables();
    let header = Elf::parse(&tables)?;
    let endian = header.endian()?;
    let sections = header.section_headers(endian, &tables)?;
    // A kernel's name may be longer than `object` reads from a table that is not in memory.
    let strings = |index: u32| match sections.get(index as usize) {
        Some(section) => Ok(section.data(endian, &tables)?),
        None => Err(damaged("a string table is missing")),
    };
    let section_names = strings(header.shstrndx(endian, &tables)?)?;

    let mut contents = Contents::default();
    let (mut is_zebin, mut kernels) = (false, Vec::new());
    for section in sections {
        let (offset, len) = section.file_range(endian).unwrap_or_default();
        let data = bytes.part(offset, len)?;
        match name_at(bytes, section_names, section.sh_name(endian))? {
            b".misc.buildOptions" | b"BuildOptions" => contents.options = data.text(0)?,
            b".ze_info" => is_zebin = true,
            b".note.intelgt.compat" => {
                for note in section.notes(endian, &tables)?.into_iter().flatten() {
                    let note = note?;
                    if let (IP_VERSION_NOTE, Ok(bits)) =
                        (note.n_type(endian).0, note.desc().try_into())
                    {
                        let ip = IpVersion::from_bits(u32::from_le_bytes(bits));
                        contents.ip = Some(ip).filter(|ip| ip.bits() != 0);
                    }
                }
            }
            // All kernels in one section, told apart by their symbols.
            b".text" => {
                let tables_of_symbols = sections.iter();
                for table in tables_of_symbols.filter(|it| it.sh_type(endian) == elf::SHT_SYMTAB) {
                    let names = strings(table.sh_link(endian))?;
                    for symbol in table.data_as_array::<Elf::Sym, _>(endian, &tables)? {
                        if symbol.st_type() == elf::STT_FUNC {
                            kernels.push(Kernel::new(name_at(
                                bytes,
                                names,
                                symbol.st_name(endian),
                            )?));
                        }
                    }
                }
            }
            name => {
                let kernel = name.strip_prefix(b".text.");
                kernels.extend(
                    kernel
                        .filter(|it| *it != FUNCTION_TABLE && len > 0)
                        .map(Kernel::new),
                );
            }
        }
    }
    contents.kernels = is_zebin.then_some(kernels);
    Ok(contents)
}

fn name_at<'a>(binary: &Window, table: &'a [u8], offset: u32) -> Result<&'a [u8]> {
    let rest = table.get(offset as usize..);
    let name = rest.and_then(|rest| rest.split(|byte| *byte == 0).next());
    let name = name.ok_or_else(|| damaged("a name lies outside its table"))?;
    binary.count_as_read(name.len() as u64)?;
    Ok(name)
}
