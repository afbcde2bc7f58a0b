//! Objects on disk: one line of text per image or bundle list, so that `ar` keeps them readable.

use fwdcheck_core::Job;
use fwdcheck_system::input;

use super::{Fatal, Run};
use crate::pipeline::DeviceCode;
use crate::wrapper::Image;

const IMAGE: &str = "fwdcheck-image ";
const BUNDLES: &str = "fwdcheck-bundles ";

fn lines<'a>(marker: &str, values: impl Iterator<Item = &'a str>) -> String {
    values
        .map(|value| format!("{marker}{}\n", serde_json::Value::from(value)))
        .collect()
}

fn package(packager: &Job) -> String {
    lines(IMAGE, packager.values(Image::FLAG))
}

impl Run<'_> {
    /// A file that is missing, or is another compiler's, holds no device code.
    pub(super) fn read_object(&self, path: &str) -> Result<DeviceCode, Fatal> {
        let path = self.surroundings.directory.join(path);
        let mut code = DeviceCode::default();
        if !path.is_file() {
            return Ok(code);
        }
        let bytes = input::read_bytes(&path, input::MAX_FILE_BYTES)?;
        code.is_archive = bytes.starts_with(b"!<arch>\n");
        for line in String::from_utf8_lossy(&bytes).lines() {
            if let Some(image) = line.strip_prefix(IMAGE) {
                code.images
                    .push(Image::parse(&serde_json::from_str::<String>(image)?)?);
            } else if let Some(list) = line.strip_prefix(BUNDLES) {
                code.add_bundles(&serde_json::from_str::<String>(list)?);
            }
        }
        Ok(code)
    }

    pub(super) fn packager(&self, job: &Job) -> Result<(), Fatal> {
        job.values(Image::FLAG)
            .try_for_each(|image| Image::parse(image).map(drop))?;
        self.write(
            job.value_after("-o").ok_or("no output file given")?,
            package(job),
        )
    }

    pub(super) fn bundler(&self, job: &Job) -> Result<(), Fatal> {
        let object = job
            .values("-output=")
            .next()
            .ok_or("no output file given")?;
        self.write(object, lines(BUNDLES, job.values("-targets=")))
    }

    pub(super) fn frontend(&self, job: &Job) -> Result<(), Fatal> {
        let embedded = job.values("-fembed-offload-object=").next();
        let content = embedded
            .map(|package| fs_err::read(self.surroundings.directory.join(package)))
            .transpose()?;
        job.value_after("-o").map_or(Ok(()), |object| {
            self.write(object, content.unwrap_or_default())
        })
    }
}
