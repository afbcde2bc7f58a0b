//! A model of `clang-linker-wrapper`: its arguments and the images in its inputs go in, backend
//! calls come out. It hears from the driver in no other way.

mod arguments;
mod backend_options;
mod chain;
mod community;
mod error;
mod image;

use std::borrow::Cow;

use arguments::Arguments;
pub use arguments::input_files;
pub use error::WrapperError;
use fwdcheck_core::words::copy;
use fwdcheck_core::{Arg, Job, Quirk, Quirks, Tool, Triple};
pub use image::Image;

/// The jobs that ran, and the error that ended the link, if one did.
#[derive(Clone, Debug, Default)]
pub struct Link {
    pub jobs: Vec<Job>,
    pub error: Option<WrapperError>,
}

/// What the wrapper finds in one input file.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Object(&'a [Image]),
    Archive(&'a [Image]),
    /// Device code of the old model, which the wrapper cannot link.
    Bundled,
    /// An archive with such code, beside these images. It is passed over unless it is taken whole.
    BundledArchive(&'a [Image]),
}

/// Links `inputs`, which come in the order of [`input_files`].
pub fn link(args: &[Arg], inputs: &[Input<'_>], quirks: Quirks) -> Link {
    let mut jobs = Vec::with_capacity(16);
    let error = run(args, inputs, quirks, &mut jobs).err();
    Link { jobs, error }
}

/// [`link`], as community clang should.
pub fn link_as_community(args: &[Arg], inputs: &[Input<'_>]) -> Link {
    let groups = by_target(inputs, &Arguments::default(), Quirks::NONE);
    let jobs = groups
        .iter()
        .flatten()
        .flat_map(|images| community::jobs(args, images[0]));
    Link {
        jobs: jobs.collect(),
        error: groups.err(),
    }
}

fn run(
    args: &[Arg],
    inputs: &[Input<'_>],
    quirks: Quirks,
    jobs: &mut Vec<Job>,
) -> Result<(), WrapperError> {
    let arguments = Arguments::parse(args, quirks)?;
    let mut inputs = Cow::Borrowed(inputs);
    if !arguments.whole_archives.is_empty() {
        for (input, path) in inputs.to_mut().iter_mut().zip(input_files(args)) {
            *input = match (*input, arguments.whole_archives.contains(&path)) {
                (Input::Archive(images), true) => Input::Object(images),
                (Input::BundledArchive(_), true) => Input::Bundled,
                (other, _) => other,
            };
        }
    }
    let groups = by_target(&inputs, &arguments, quirks)?;
    if arguments.has_thin_lto && !groups.is_empty() && quirks.has(Quirk::DeviceLtoFails) {
        return Err(WrapperError::InvalidTable);
    }
    for images in &groups {
        let triple = Triple::parse(&images[0].triple)
            .ok_or_else(|| WrapperError::UnknownTriple(images[0].triple.clone()))?;
        if triple.is_spir_aot() || !arguments.finishes_aot_only {
            let target = chain::LinkTarget {
                triple,
                images,
                arguments: &arguments,
                quirks,
            };
            chain::run(&target, jobs)?;
        }
    }
    if arguments.device_link && groups.len() != 1 && quirks.has(Quirk::DeviceLinkOfOneTarget) {
        return Err(WrapperError::SeveralDeviceOutputs);
    }
    if !arguments.device_link && !arguments.finishes_aot_only && !arguments.makes_syclbin {
        jobs.push(Job::new(
            Tool::Linker,
            ["-o".into(), copy(arguments.output)],
        ));
        if arguments.has_single_dash_compress && quirks.has(Quirk::CompressReachesLinker) {
            return Err(WrapperError::LinkerFailed);
        }
    }
    Ok(())
}

/// Groups images by triple and arch, in the order of their first appearance; archives come last.
fn by_target<'a>(
    inputs: &[Input<'a>],
    arguments: &Arguments<'_>,
    quirks: Quirks,
) -> Result<Vec<Vec<&'a Image>>, WrapperError> {
    let mut groups: Vec<Vec<&Image>> = Vec::new();
    let is_archive = |input: &&Input| matches!(input, Input::Archive(_) | Input::BundledArchive(_));
    let objects = inputs.iter().filter(|it| !is_archive(it));
    for &input in objects.chain(inputs.iter().filter(is_archive)) {
        let (images, may_be_skipped) = match input {
            Input::Object(images) => (images, false),
            Input::Archive(images) | Input::BundledArchive(images) => {
                (images, quirks.has(Quirk::ArchiveImagesSkipped))
            }
            Input::Bundled => return Err(WrapperError::NoDeviceLibraries),
        };
        for image in images {
            let has_its_triple = |group: &Vec<&Image>| group[0].triple == image.triple;
            let may_be_skipped =
                may_be_skipped && !(image.is_bundle && groups.iter().any(has_its_triple));
            match groups
                .iter_mut()
                .find(|group| group[0].is_for_same_target(image))
            {
                Some(group) => group.push(image),
                None if may_be_skipped && !arguments.arches_to_extract.contains(&&*image.arch) => {}
                None => groups.push(vec![image]),
            }
        }
    }
    Ok(groups)
}
