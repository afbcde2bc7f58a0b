//! The files that a scenario names and nobody has.

use fwdcheck_core::flags::InputKind;
const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";

/// What is really compiled, whichever source a job names.
pub const SOURCE_NAME: &str = ".fwdcheck-source.cpp";

/// A source with device code. A wrapper takes an archive's member only if it defines something
/// new, as any source with a kernel does.
pub fn exporting_source(step: usize, job: usize) -> String {
    format!(
        "[[clang::sycl_external]] __attribute__((sycl_device)) void fwdcheck_{step}_{job}() {{}}\n"
    )
}

pub fn content(kind: InputKind) -> Vec<u8> {
    match kind {
        InputKind::Object => host_object(),
        InputKind::Archive => ARCHIVE_MAGIC.to_vec(),
        InputKind::Source | InputKind::SharedLibrary | InputKind::Unknown => Vec::new(),
    }
}

/// An x86-64 ELF object with nothing in it but the table of its sections' names.
fn host_object() -> Vec<u8> {
    const HEADER: usize = 64;
    const SECTION: usize = 64;
    const NAMES: &[u8] = b"\0.shstrtab\0";
    let names_section = HEADER + SECTION;
    let names_start = names_section + SECTION;
    let fields = [
        (16, 1),                           // e_type: relocatable
        (18, 62),                          // e_machine: x86-64
        (20, 1),                           // e_version
        (40, HEADER),                      // e_shoff
        (52, HEADER),                      // e_ehsize
        (58, SECTION),                     // e_shentsize
        (60, 2),                           // e_shnum
        (62, 1),                           // e_shstrndx
        (names_section, 1),                // sh_name
        (names_section + 4, 3),            // sh_type: string table
        (names_section + 24, names_start), // sh_offset
        (names_section + 32, NAMES.len()), // sh_size
    ];
    let mut object = b"\x7fELF\x02\x01\x01".to_vec();
    object.resize(names_start, 0);
    for (offset, value) in fields {
        // Each is little-endian, and fits its first byte.
        object[offset] = value as u8;
    }
    object.extend(NAMES);
    object
}

/// A static archive. Offloading tools go by its members' content, not by their names or an index.
pub fn archive<'a>(members: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut archive = ARCHIVE_MAGIC.to_vec();
    for (index, member) in members.into_iter().enumerate() {
        let (name, size) = (format!("{index}.o/"), member.len());
        archive.extend(format!("{name:16}{0:<12}{0:<6}{0:<6}{1:<8}{size:<10}`\n", 0, 644).bytes());
        archive.extend(member);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

#[cfg(test)]
mod tests {
    use object::read::archive::ArchiveFile;
    use object::{Object, ObjectKind};

    use super::*;

    #[test]
    fn an_archive_of_host_objects_reads_back() {
        let object = host_object();
        let bytes = archive([&object[..], &object[..]]);
        let kinds: Vec<_> = ArchiveFile::parse(&*bytes)
            .unwrap()
            .members()
            .map(|member| member.unwrap().data(&*bytes).unwrap())
            .map(|data| object::File::parse(data).unwrap().kind())
            .collect();
        assert_eq!(kinds, [ObjectKind::Relocatable; 2]);
    }
}
