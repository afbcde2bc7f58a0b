//! Telling formats apart by their first bytes.

use crate::error::Result;
use crate::window::Window;

pub const BUNDLE: &str = "__CLANG_OFFLOAD_BUNDLE__";

/// How many bytes [`Kind::of_head`] looks at.
pub const HEAD: u64 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An ELF or PE program or shared library.
    Program,
    /// An ELF or COFF object.
    Object,
    Archive,
    Zip,
    Zstd,
    /// clang-offload-bundler's own format.
    Bundle,
    CompressedBundle,
    OffloadBinary,
    Syclbin,
    Spirv,
    Bitcode,
    GpuBinary,
    CpuBinary,
    /// An NVIDIA fatbin.
    Fatbin,
    /// An ELF file for an NVIDIA or AMD GPU.
    VendorElf,
    Empty,
    Unknown,
}

impl Kind {
    pub fn of(window: &Window) -> Result<Self> {
        Ok(Self::of_head(&window.head(HEAD)?))
    }

    pub fn of_head(head: &[u8]) -> Self {
        match head {
            [] => Self::Empty,
            [0x7f, b'E', b'L', b'F', ..] => Self::of_elf(head),
            [b'M', b'Z', ..] => Self::Program,
            // COFF for x86-64 and Arm64, and its header for many sections.
            [0x64, 0x86 | 0xaa, ..] | [0, 0, 0xff, 0xff, 2, 0, ..] => Self::Object,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            [b'C', b'C', b'O', b'B', ..] => Self::CompressedBundle,
            [0x10, 0xff, 0x10, 0xad, ..] => Self::OffloadBinary,
            [b'I', b'B', b'Y', b'S', ..] => Self::Syclbin,
            [3, 2, 0x23, 7, ..] => Self::Spirv,
            [b'B', b'C', 0xc0, 0xde, ..] => Self::Bitcode,
            [0x50, 0xed, 0x55, 0xba, ..] => Self::Fatbin,
            _ if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") => Self::Archive,
            _ if head.starts_with(BUNDLE.as_bytes()) => Self::Bundle,
            _ => Self::Unknown,
        }
    }

    fn of_elf(head: &[u8]) -> Self {
        const RELOCATABLE: u16 = 1;
        const OPENCL_EXECUTABLE: u16 = 0xff04;
        const ZEBIN_EXECUTABLE: u16 = 0xff12;
        const X86_64: u16 = 62;
        const CUDA: u16 = 190;
        const INTEL_GPU: u16 = 205;
        const AMD_GPU: u16 = 224;
        let field = |at: usize| Some(u16::from_le_bytes(*head.get(at..)?.first_chunk()?));
        match (field(16), field(18)) {
            (Some(OPENCL_EXECUTABLE), Some(X86_64)) => Self::CpuBinary,
            (Some(OPENCL_EXECUTABLE | ZEBIN_EXECUTABLE), _) | (_, Some(INTEL_GPU)) => {
                Self::GpuBinary
            }
            (_, Some(CUDA | AMD_GPU)) => Self::VendorElf,
            (Some(RELOCATABLE), _) => Self::Object,
            _ => Self::Program,
        }
    }
}
