//! The old offload model: the driver runs each target's chain of tools itself, at link time.

use crate::driver::compile::object_of;
use fwdcheck_core::dialect::TargetOptions;
use fwdcheck_core::flags::{Carrier, InputKind, Setting};
use fwdcheck_core::words::{Word, copy, glue};
use fwdcheck_core::{Arg, DEFAULT_CONSTANTS_IMAGE, Job, Quirk, TEMP_FILE, Tool, Triple};

use crate::backend::selection::Selection;
use crate::backend::{embedding_args, libraries};
use crate::driver::routing::Recipient;
use crate::driver::target::{Target, distinct};
use crate::driver::{Driver, DriverError};
use crate::post_link::{TableTarget, output_argument, triple_arguments};

/// Marks a bundle that holds finished AOT code, after `-fno-sycl-rdc -c`.
const FINISHED: &str = "_image";
const TEMP_OUTPUT: &str = "-o=<tmp>";

/// A target as the bundler names it, without `sycl-`.
pub(crate) fn bundle_name<'a>(target: &Target<'a>) -> Word<'a> {
    match target.arch_name() {
        Some(arch) => glue([target.triple_name, "-", arch]),
        None => target.triple_name.into(),
    }
}

/// Why a target has a chain.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Requested,
    /// An input holds JIT code that the link does not ask for. It gets none of the user's options.
    FoundInObject,
}

impl<'a> Driver<'a> {
    pub(crate) fn old_model_jobs(
        &self,
        mut targets: Vec<Target<'a>>,
    ) -> Result<Vec<Job>, DriverError> {
        if self.quirks.has(Quirk::ChainPerAlias) {
            // A repeated name is dropped from the targets but not from their arches, which shift.
            let is_alias = |target: &Target<'a>| target.intel_gpu().is_some();
            let listed = self.listed.iter().filter_map(|(_, target)| target.clone());
            for (target, shifted) in targets
                .iter_mut()
                .filter(|target| is_alias(target))
                .zip(listed.filter(is_alias))
            {
                *target = shifted;
            }
        } else {
            targets = distinct(targets);
        }
        self.claim_while_binding(&targets)?;
        let files = &self.line.files;
        if self.repeats_first_gpu() {
            let mut gpus = targets
                .iter_mut()
                .filter(|target| target.triple == Triple::Gpu);
            if let Some(first) = gpus.next() {
                gpus.for_each(|other| other.clone_from(first));
            }
        }
        let mut jobs = Vec::with_capacity(8 * targets.len());
        for source in files.sources() {
            self.compile_and_bundle(&targets, source, &mut jobs)?;
        }
        if !files.compile_only {
            self.link(&targets, &mut jobs)?;
        }
        Ok(jobs)
    }

    fn repeats_first_gpu(&self) -> bool {
        self.is_device_link()
            && !self.line.files.compile_only
            && self.quirks.has(Quirk::DeviceLinkRepeatsFirstGpu)
    }

    fn compile_and_bundle(
        &self,
        targets: &[Target<'a>],
        source: &str,
        jobs: &mut Vec<Job>,
    ) -> Result<(), DriverError> {
        let links = !self.line.files.compile_only;
        if let Some((flag, _)) = self.options.device_lto {
            // A step that links compiles for its last target first.
            let mut spir = targets.iter().filter(|it| it.triple.is_spir());
            if let Some(target) = if links { spir.next_back() } else { spir.next() } {
                return Err(DriverError::UnsupportedForTarget {
                    option: flag.gnu().into_owned(),
                    triple: target.triple_name.to_owned(),
                });
            }
        }
        for target in targets {
            jobs.push(self.device_compile(target, source)?);
        }
        // A device link has no use for host code.
        if self.is_device_link() && links {
            return Ok(());
        }
        let hidden = if self.quirks.has(Quirk::HostSeesLastTarget) && links {
            targets.len().saturating_sub(1)
        } else {
            0
        };
        let object = object_of(&self.line.files, source);
        let bundles = !links && !targets.is_empty();
        let output = if bundles {
            TEMP_FILE.into()
        } else {
            object.clone()
        };
        jobs.push(self.host_compile(&targets[hidden..], source, false, output));
        if !bundles || !self.makes_code() {
            return Ok(());
        }
        let mut names = Vec::new();
        for target in targets {
            let mut name = bundle_name(target);
            if !self.has_relocatable_device_code() && target.triple.is_spir_aot() {
                let embedding = self.chain(target, Origin::Requested, jobs)?;
                jobs.push(self.offload_wrapper(embedding));
                name.to_mut()
                    .insert_str(target.triple.short_name().len(), FINISHED);
            }
            names.push(name);
        }
        jobs.push(self.bundler(names, &object));
        Ok(())
    }

    pub(crate) fn bundler(&self, names: impl IntoIterator<Item = Word<'a>>, object: &str) -> Job {
        let mut targets = String::with_capacity(160) + "-targets=";
        for name in names {
            targets.extend(["sycl-", &name, ","]);
        }
        targets.extend(["host-", self.host_triple()]);
        Job::new(
            Tool::Bundler,
            ["-type=o".into(), targets.into(), glue(["-output=", object])],
        )
    }

    fn link(&self, targets: &[Target<'a>], jobs: &mut Vec<Job>) -> Result<(), DriverError> {
        let found = self.bundles_in_inputs();
        self.warn_of_missing_bundles(targets, &found);
        let jit = Target::of_triple(Triple::Jit);
        let adds_jit = self.line.offloads()
            && found.iter().any(|name| name == jit.triple_name)
            && !targets.iter().any(|target| target.triple.is_jit());
        let requested = targets.iter().map(|target| (target, Origin::Requested));
        // Without relocatable device code, each input goes through the tools by itself.
        let runs = if self.has_relocatable_device_code() {
            1
        } else {
            self.line.files.inputs.len()
        };

        let mut embeddings = Vec::new();
        for (target, origin) in requested.chain(adds_jit.then_some((&jit, Origin::FoundInObject))) {
            let mut embedding = Vec::new();
            for _ in 0..runs {
                embedding = self.chain(target, origin, jobs)?;
            }
            if self.is_device_link() {
                // Here the target comes before its options.
                embedding.rotate_right(1);
                embeddings.append(&mut embedding);
            } else {
                jobs.push(self.offload_wrapper(embedding));
            }
        }
        jobs.push(if self.is_device_link() {
            self.offload_wrapper(embeddings)
        } else {
            let mut linker = Job::starting(Tool::Linker, []);
            self.add_link_files(&mut linker);
            linker
        });
        Ok(())
    }

    /// Each once, in the order of the inputs.
    fn bundles_in_inputs(&self) -> Vec<Word<'a>> {
        let mut found = Vec::new();
        let inputs = self.line.files.inputs.iter();
        let objects = inputs.filter(|it| it.kind != InputKind::Source);
        let bundles = objects.flat_map(|it| self.objects.bundles(it.path));
        for name in bundles.filter_map(|it| it.strip_prefix("sycl-")) {
            let name = match name.contains(FINISHED) {
                true => name.replacen(FINISHED, "", 1).into(),
                false => Word::from(name),
            };
            if !found.contains(&name) {
                found.push(name);
            }
        }
        found
    }

    fn warn_of_missing_bundles(&self, targets: &[Target<'a>], found: &[Word<'a>]) {
        if found.is_empty() {
            return;
        }
        for expected in targets
            .iter()
            .map(bundle_name)
            .filter(|name| !found.contains(name))
        {
            let found = found.join(", ");
            self.warn(format!("linked binaries do not contain expected '{expected}' target; found targets: '{found}'"));
        }
    }

    /// Adds one target's jobs up to its backend, and gives what the offload wrapper is told of it.
    fn chain(
        &self,
        target: &Target<'a>,
        origin: Origin,
        jobs: &mut Vec<Job>,
    ) -> Result<Vec<Arg>, DriverError> {
        let recipient = Recipient::One(target);
        let triple = target.triple;
        let translator = if triple.is_spir() {
            self.tokens(&[Carrier::Translator], recipient)?
        } else {
            Vec::new()
        };
        self.refuse_bad_register_mode()?;
        self.refuse_device_prefix(target)?;
        let user = match origin {
            Origin::Requested => self.user_options(recipient)?,
            Origin::FoundInObject => TargetOptions::default(),
        };
        let TargetOptions {
            compile: tokens,
            link: linker,
        } = user.for_backend_of(triple);
        let selection = Selection::of_call(triple, target.arch_name(), &tokens);

        jobs.push(libraries::link_job(self.libraries(target, &selection)?));
        jobs.push(self.post_link(target, &selection)?);
        if triple.is_spir() {
            let mut job = Job::starting(Tool::LlvmSpirv, ["-o", TEMP_FILE]);
            job.extend(self.translator_argument());
            job.extend_with_copies(translator);
            job.push(TEMP_FILE);
            jobs.push(job);
        }
        let implied = self.implied_options(target, &selection)?;
        let mut backend = match triple {
            Triple::Gpu => self.ocloc(target),
            Triple::Cpu => Job::starting(Tool::OpenclAot, [TEMP_OUTPUT, "--device=cpu", TEMP_FILE]),
            _ => return Ok(embedding_args(triple, &[&implied, &tokens], &linker)),
        };
        backend.extend(implied);
        backend.extend_with_copies(tokens);
        jobs.push(backend);
        Ok(embedding_args(triple, &[], &[]))
    }

    fn post_link(&self, target: &Target<'a>, selection: &Selection) -> Result<Job, DriverError> {
        let mut args = self.post_link_arguments();
        let keeps_functions = self.line.disables(Setting::UnusedFunctionRemoval)
            || self.line.enables(Setting::ImageDependencies);
        let is_wanted = |arg: &Arg| match &**arg {
            "-emit-only-kernels-as-entry-points" => !keeps_functions,
            "-split-esimd" => !self.line.disables(Setting::EsimdSplit),
            _ => true,
        };
        args.extend(
            triple_arguments(target.triple, self.options.split.is_none(), self.quirks)
                .filter(is_wanted),
        );
        if self.adds_default_constants(target) {
            args.push(DEFAULT_CONSTANTS_IMAGE.into());
        }
        let tokens = self.tokens(&[Carrier::PostLink], Recipient::One(target))?;
        args.extend(tokens.iter().map(|it| copy(it)));
        let table_targets = match target.intel_gpu() {
            Some(gpu) => vec![TableTarget::Gpu(gpu)],
            None if target.triple == Triple::Cpu => vec![TableTarget::Cpu],
            None if self.quirks.has(Quirk::PostLinkToldAliasesOnly) => Vec::new(),
            None => Vec::from_iter(selection.targets().into_iter().map(TableTarget::Gpu)),
        };
        args.extend([
            "-o".into(),
            output_argument(&table_targets),
            TEMP_FILE.into(),
        ]);
        Ok(Job::new(Tool::SyclPostLink, args))
    }

    fn ocloc(&self, target: &Target<'a>) -> Job {
        let mut job = Job::starting(Tool::Ocloc, ["-output", TEMP_FILE, "-file", TEMP_FILE]);
        job.extend(["-output_no_suffix", "-spirv_input"]);
        if let Some(arch) = target.arch_name() {
            let other = target.intel_gpu().and_then(|gpu| gpu.other_ocloc_name);
            let device = other
                .filter(|_| self.quirks.has(Quirk::OclocNamesDiffer))
                .unwrap_or(arch);
            job.extend(["-device".into(), copy(device)]);
        }
        job
    }

    fn offload_wrapper(&self, embedding: Vec<Arg>) -> Job {
        let mut job = Job::starting(Tool::OffloadWrapper, []);
        if self.line.enables(Setting::Compression) {
            job.push("-offload-compress");
        }
        job.extend([TEMP_OUTPUT.into(), glue(["-host=", self.host_triple()])]);
        job.extend(embedding);
        job.extend(["-kind=sycl", "-batch", TEMP_FILE]);
        job
    }
}
