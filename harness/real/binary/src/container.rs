//! A whole file: a program, an object, an archive of them, or one bare image.

use std::path::Path;

use fwdcheck_core::program::Program;

use crate::error::{Error, Result};
use crate::magic::Kind;
use crate::window::Window;
use crate::{archive, bitcode, bundle, code, gpu, host, offload};

/// `folder` is where the file lies, unless it was unpacked from another.
pub fn read(file: &Window, folder: Option<&Path>) -> Result<Program> {
    let of_images = |images| Program {
        images,
        ..Program::default()
    };
    match Kind::of(file)? {
        Kind::Program | Kind::Object => host::read(file),
        Kind::Zstd => read(&file.without_zstd()?, None),
        Kind::Archive if !gpu::is_fat_archive(file)? => read_library(file, folder),
        Kind::Bundle | Kind::CompressedBundle => host::read_bundled(bundle::entries(file)?),
        Kind::OffloadBinary => offload::images(file).map(of_images),
        Kind::Syclbin => offload::syclbin_images(file).map(of_images),
        Kind::Bitcode if bitcode::read(file)?.embeds_device_code => Err(Error::Unsupported(
            "an object of -flto with its device code inside host bitcode".to_owned(),
        )),
        Kind::Bitcode | Kind::VendorElf | Kind::Fatbin => Ok(Program::default()),
        Kind::Archive | Kind::Spirv | Kind::GpuBinary | Kind::CpuBinary => {
            Ok(of_images(vec![code::bare_image(file)?]))
        }
        Kind::Zip | Kind::Empty | Kind::Unknown => Err(Error::NotBinary),
    }
}

fn read_library(library: &Window, folder: Option<&Path>) -> Result<Program> {
    let mut whole = Program::default();
    archive::for_each_member(library, folder, |name, member| {
        let part = match read(member, None) {
            // Such as the import records of a Windows library.
            Err(Error::NotBinary) => return Ok(()),
            other => other?,
        };
        for mut image in part.images {
            image.member.get_or_insert_with(|| name.to_owned());
            whole.images.push(image);
        }
        whole.compilers.extend(part.compilers);
        Ok(())
    })?;
    whole.compilers.sort_unstable();
    whole.compilers.dedup();
    Ok(whole)
}
