//! Reading the bytes of one image.

use fwdcheck_core::Triple;
use fwdcheck_core::program::{Format, Image};

use crate::error::Result;
use crate::magic::{HEAD, Kind};
use crate::window::Window;
use crate::{bitcode, bundle, gpu, spirv, vendor};

/// Adds to `image` what its bytes tell: their format, the GPUs built, and the kernels if its
/// container listed none.
pub fn read(image: &mut Image, bytes: &Window) -> Result<()> {
    let is_for_vendor = matches!(image.target.triple(), Some(Triple::Nvidia | Triple::Amd));
    let lacks_kernels = image.kernels.is_empty();
    image.format = match Kind::of(bytes)? {
        Kind::Zstd => {
            image.compressed = true;
            // Most images of a library are SPIR-V, and the rest of that would tell nothing new.
            let is_jit = image.target.triple().is_some_and(Triple::is_jit);
            let is_known = is_jit && !lacks_kernels && !bytes.keeps_contents;
            if is_known && Kind::of_head(&bytes.head_without_zstd(HEAD)?) == Kind::Spirv {
                Format::Spirv
            } else {
                return read(image, &bytes.without_zstd()?);
            }
        }
        Kind::Spirv => {
            if lacks_kernels {
                image.kernels = spirv::read(bytes)?.kernels;
            }
            Format::Spirv
        }
        Kind::Bitcode => {
            if lacks_kernels {
                image.kernels = bitcode::read(bytes)?.kernels;
            }
            Format::Bitcode
        }
        Kind::GpuBinary => {
            gpu::read_binary(image, bytes, None)?;
            Format::GpuBinary
        }
        Kind::Archive => {
            gpu::read_fat_archive(image, bytes)?;
            Format::FatArchive
        }
        Kind::CpuBinary => Format::CpuBinary,
        Kind::Empty => Format::Empty,
        Kind::Fatbin => {
            image.arch = vendor::fatbin_archs(bytes)?.or(image.arch.take());
            Format::VendorBinary
        }
        Kind::Bundle | Kind::CompressedBundle => {
            image.arch = vendor::bundle_archs(&bundle::entries(bytes)?).or(image.arch.take());
            Format::VendorBinary
        }
        _ if is_for_vendor => Format::VendorBinary,
        _ => Format::Unknown,
    };
    if bytes.keeps_contents {
        image.contents.get_or_insert_default().code = bytes.bytes(0, bytes.len())?;
    }
    Ok(())
}

/// An image that no container names a target for.
pub fn bare_image(bytes: &Window) -> Result<Image> {
    let mut image = Image::new(Triple::Jit);
    read(&mut image, bytes)?;
    match image.format {
        Format::GpuBinary | Format::FatArchive => image.target = Triple::Gpu.into(),
        Format::CpuBinary => image.target = Triple::Cpu.into(),
        _ => {}
    }
    Ok(image)
}
