//! ocloc's output: a binary for one GPU, or a fat archive of them.

use foldhash::HashSet;
use fwdcheck_core::devices::{IpVersion, OclocRelease};
use fwdcheck_core::program::{Build, Image, Ir, Kernel};
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, elf};

use crate::error::{Result, damaged};
use crate::magic::Kind;
use crate::window::Window;
use crate::{archive, ze_info};

/// The type of the note in `.note.intelgt.compat` that holds the IP version.
const IP_VERSION_NOTE: u32 = 6;
/// IGC's own holder of the functions that are called through pointers.
const FUNCTION_TABLE: &[u8] = b"Intel_Symbol_Table_Void_Program";

/// Whether this archive is ocloc's, which starts with padding, and not a static library.
pub fn is_fat_archive(archive: &Window) -> Result<bool> {
    Ok(archive.head(14)?.ends_with(b"pad_0/"))
}

/// Members are named `64.12.60.7` or `64.dg2`, between padding and a copy of the input. `ocloc concat` leaves out the `64.`.
pub fn read_fat_archive(image: &mut Image, bytes: &Window) -> Result<()> {
    archive::for_each_member(bytes, None, |name, member| {
        let device = match name.split_once('.') {
            Some(("32" | "64", device)) => device,
            _ if name == "generic_ir" || name.parse::<IpVersion>().is_ok() => name,
            _ => return Ok(()),
        };
        let member = &if Kind::of(member)? == Kind::Zstd {
            member.without_zstd()?
        } else {
            member.clone()
        };
        if name == "generic_ir" {
            image.ir = Some(Ir {
                options: contents(member)?.options,
                bytes: member.len(),
            });
            return Ok(());
        } else if Kind::of(member)? != Kind::GpuBinary {
            return Err(damaged("it is no GPU binary"));
        }
        // With no member for it, the driver looks for `generic_ir` alone.
        let (ir, is_product) = (image.ir.take(), device.starts_with(char::is_alphabetic));
        read_binary(image, member, named_gpu(device))?;
        if let Some(build) = image.builds.last_mut() {
            build.product = is_product.then(|| device.to_owned());
        }
        image.ir = ir;
        Ok(())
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
    let contents = contents(bytes)?;
    image.ir = (contents.ir_bytes > 0).then(|| Ir {
        options: contents.options.clone(),
        bytes: contents.ir_bytes,
    });
    let mut build = Build::new(contents.ip.or(named), contents.options);
    build.bytes = contents.end.saturating_sub(contents.ir_bytes);
    if let Some(with_code) = contents.kernels {
        if image.kernels.is_empty() {
            image.kernels.clone_from(&with_code);
        }
        let removed = HashSet::from_iter(&contents.info.removed);
        let with_code = HashSet::from_iter(with_code.iter().filter(|it| !removed.contains(it)));
        let lacks = image.kernels.iter().filter(|it| !with_code.contains(it));
        build.lacks = lacks.cloned().collect();
        build.lacks.sort_unstable();
        // The image's own names are shared, as those of templates are long.
        build.resources = contents.info.resources;
        let is_wanted = |it: &&Kernel| !build.resources.is_empty() && with_code.contains(it);
        let listed = HashSet::from_iter(image.kernels.iter().filter(is_wanted));
        build.resources.retain_mut(|it| {
            let own = listed.get(&it.kernel);
            own.map(|own| it.kernel = (*own).clone()).is_some()
        });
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
    info: ze_info::Info,
    ir_bytes: u64,
    /// Where its last part ends.
    end: u64,
}

fn contents(bytes: &Window) -> Result<Contents> {
    match bytes.array(4)? {
        [1] => contents_as::<FileHeader32<Endianness>>(bytes),
        _ => contents_as::<FileHeader64<Endianness>>(bytes),
    }
}

fn contents_as<Elf: FileHeader<Endian = Endianness>>(bytes: &Window) -> Result<Contents> {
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

    let mut contents = Contents {
        end: header.e_shoff(endian).into() + size_of_val(sections) as u64,
        ..Contents::default()
    };
    let (mut is_zebin, mut kernels) = (false, Vec::new());
    for section in sections {
        let (offset, len) = section.file_range(endian).unwrap_or_default();
        let data = bytes.part(offset, len)?;
        contents.end = contents.end.max(offset + len);
        match name_at(bytes, section_names, section.sh_name(endian))? {
            b".misc.buildOptions" | b"BuildOptions" => contents.options = data.text(0)?,
            b".ze_info" => (is_zebin, contents.info) = (true, ze_info::read(&data)?),
            b".spv" | b"SPIRV Object" => contents.ir_bytes = len,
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
                            let name = name_at(bytes, names, symbol.st_name(endian))?;
                            kernels.push(Kernel::new(name));
                        }
                    }
                }
            }
            name => {
                let kernel = name.strip_prefix(b".text.");
                let kernel = kernel.filter(|it| *it != FUNCTION_TABLE && len > 0);
                kernels.extend(kernel.map(Kernel::new));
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
