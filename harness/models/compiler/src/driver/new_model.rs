//! The new offload model: the driver packs images, and leaves the backends to the linker wrapper.

use crate::driver::compile::object_of;
use fwdcheck_core::words::copy;
use fwdcheck_core::{Job, Quirk, TEMP_FILE, Tool};

use crate::driver::old_model::bundle_name;
use crate::driver::options::Lto;
use crate::driver::target::Target;
use crate::driver::{Driver, DriverError};
use crate::post_link::SplitMode;

impl<'a> Driver<'a> {
    pub(crate) fn new_model_jobs(&self, requested: &[Target<'a>]) -> Result<Vec<Job>, DriverError> {
        let is_thin = matches!(self.options.device_lto, Some((_, Lto::Thin)));
        if is_thin && self.options.split == Some(SplitMode::None) {
            return Err(DriverError::ThinLtoWithoutSplit);
        }
        let targets = self.image_targets(requested)?;
        let mut jobs = Vec::with_capacity(8 * targets.len());
        let wrapper = || self.wrapper_job(&self.triples(requested), &targets);
        let (files, makes_syclbin) = (&self.line.files, self.line.makes_syclbin());
        for source in files.sources() {
            for target in &targets {
                jobs.push(self.device_compile(target, source)?);
            }
            if makes_syclbin && !files.compile_only {
                // Each source gives a file of its own, with no host code.
                jobs.push(self.packager(&targets)?);
                let output = files.output.unwrap_or("a.syclbin");
                let mut wrapper = wrapper()?;
                wrapper.extend(["-o".into(), copy(output), TEMP_FILE.into()]);
                jobs.push(wrapper);
            } else {
                self.make_object(&targets, source, &mut jobs)?;
            }
        }
        let is_finished = makes_syclbin && files.sources().next().is_some();
        if !files.compile_only && !is_finished {
            let mut wrapper = wrapper()?;
            self.add_link_files(&mut wrapper);
            jobs.push(wrapper);
        }
        Ok(jobs)
    }

    fn make_object(
        &self,
        targets: &[Target<'a>],
        source: &str,
        jobs: &mut Vec<Job>,
    ) -> Result<(), DriverError> {
        let object = || object_of(&self.line.files, source);
        let packs = !targets.is_empty() && self.makes_code();
        let is_foreign = packs && self.options.host_compiler.is_some();
        let bundles = is_foreign && self.quirks.has(Quirk::HostCompilerBundles);
        if packs && !bundles {
            jobs.push(self.packager(targets)?);
            self.finish_without_rdc(targets, jobs)?;
        }
        jobs.push(self.host_compile(targets, source, packs, object()));
        if bundles {
            jobs.push(self.bundler(targets.iter().map(bundle_name), &object()));
        } else if is_foreign && !self.quirks.has(Quirk::HostCompilerDropsImages) {
            jobs.push(self.embedding(object()));
        }
        Ok(())
    }

    fn packager(&self, targets: &[Target<'a>]) -> Result<Job, DriverError> {
        let mut job = Job::starting(Tool::Packager, ["-o", TEMP_FILE]);
        for target in targets {
            job.push(self.image_argument(target)?);
        }
        Ok(job)
    }

    /// `-fno-sycl-rdc -c` leaves finished AOT code in the object, for any linker to link.
    fn finish_without_rdc(
        &self,
        targets: &[Target<'a>],
        jobs: &mut Vec<Job>,
    ) -> Result<(), DriverError> {
        if self.has_relocatable_device_code()
            || !self.line.files.compile_only
            || self.quirks.has(Quirk::NoRdcIgnored)
        {
            return Ok(());
        }
        let aot: Vec<_> = targets
            .iter()
            .filter(|target| target.triple.is_spir_aot())
            .cloned()
            .collect();
        if !aot.is_empty() {
            let mut wrapper = self.wrapper_job(&self.triples(&aot), &aot)?;
            wrapper.extend(["--sycl-finish-aot", "-o", TEMP_FILE, TEMP_FILE]);
            jobs.push(wrapper);
        }
        Ok(())
    }
}
