//! The new offload model: the driver packs images, and leaves the backends to the linker wrapper.

use fwdcheck_trace::{Job, Quirk, TEMP_FILE, Tool};

use crate::targets::Target;
use crate::{Driver, DriverError};

impl<'a> Driver<'a> {
    pub(crate) fn new_model_jobs(&self, requested: &[Target<'a>]) -> Result<Vec<Job>, DriverError> {
        let options = &self.options;
        let targets = self.image_targets(requested)?;
        let mut jobs = Vec::with_capacity(8 * targets.len());
        for source in options.files.sources() {
            for target in &targets {
                jobs.push(self.device_compile(target, source)?);
            }
            let packs = !targets.is_empty() && !options.no_object;
            if packs {
                jobs.push(self.packager(&targets)?);
                self.finish_without_rdc(&targets, &mut jobs)?;
            }
            jobs.push(self.host_compile(&targets, source, packs, &self.object_of(source)));
        }
        if !options.files.compile_only {
            let mut wrapper = self.wrapper_job(&self.triples(requested), &targets)?;
            wrapper.args.extend(self.link_files());
            jobs.push(wrapper);
        }
        Ok(jobs)
    }

    fn packager(&self, targets: &[Target<'a>]) -> Result<Job, DriverError> {
        let mut job = Job::new(Tool::Packager, ["-o", TEMP_FILE]);
        for target in targets {
            job.args.push(self.image_argument(target)?);
        }
        Ok(job)
    }

    /// `-fno-sycl-rdc -c` leaves finished AOT code in the object, for any linker to link.
    fn finish_without_rdc(
        &self,
        targets: &[Target<'a>],
        jobs: &mut Vec<Job>,
    ) -> Result<(), DriverError> {
        let options = &self.options;
        if options.relocatable_device_code
            || !options.files.compile_only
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
            wrapper
                .args
                .extend(["--sycl-finish-aot", "-o", TEMP_FILE, TEMP_FILE].map(str::to_owned));
            jobs.push(wrapper);
        }
        Ok(())
    }
}
