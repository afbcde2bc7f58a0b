//! Reading what a wrapper ran.

use std::path::Path;

use fwdcheck_core::program::Image;
use fwdcheck_core::{Job, Tool, Triple, words};

use super::printed::{self, PrintedCall};
use super::{real_build, support};

/// Starts a stand-in's record: a count, then that many words, each ended by NUL.
const RECORD: &str = "\0fwdcheck-call\0";
/// In place of a tool's name: the record names an object in which the wrapper has embedded images.
const EMBEDDED: &str = "embedded";

/// A wrapper's verbose output with the stand-ins' records in between.
#[derive(Debug, Default)]
pub struct Log {
    pub jobs: Vec<Job>,
    /// The wrapper's own first error, unless a tool's shows that the installation lacks something.
    pub error: Option<String>,
    /// It built a JIT image, and did not say with which options.
    pub has_unreported_image: bool,
    tool_error: Option<String>,
    /// The last job is only known from the wrapper's line, which loses argument boundaries.
    last_is_inexact: bool,
    /// Where the jobs of the image being built start.
    chain_start: usize,
    /// The images before this job are known from objects.
    embedded_up_to: usize,
}

impl Log {
    pub fn parse(output: &str) -> Self {
        let mut log = Self::default();
        let mut rest = output;
        while let Some((lines, record)) = rest.split_once(RECORD) {
            lines.lines().for_each(|line| log.read_line(line));
            let (words, after) = printed::counted_words(record.as_bytes()).unwrap_or_default();
            rest = &record[record.len() - after.len()..];
            match PrintedCall::of_words(words) {
                Some(call) if call.program == EMBEDDED => log.add_embedded(&call.args.concat()),
                Some(call) => log.add_exact(call.to_job()),
                None => {}
            }
        }
        rest.lines().for_each(|line| log.read_line(line));
        log.error = match log.tool_error.take() {
            Some(cause) if support::names_missing_part(&cause) => Some(cause),
            tool_error => log.error.or(tool_error),
        };
        log
    }

    /// A wrapper that runs no host link prints nothing after its last image, and `output` holds that.
    pub fn finish_without_host_link(&mut self, output: &Path) {
        let is_unfinished = self.chain_has(is_translation) && !self.chain_has(is_backend);
        if self.chain_has(is_sycl_link) {
            self.end_chain("");
        } else if self.has_unreported_image || is_unfinished {
            let known = self.jobs.len();
            self.add_embedded(&output.to_string_lossy());
            self.has_unreported_image = self.jobs.len() == known;
        }
    }

    fn add_exact(&mut self, job: Job) {
        if self.last_is_inexact {
            self.jobs.pop_if(|last| last.tool == job.tool);
        }
        self.jobs.push(job);
        self.last_is_inexact = false;
    }

    /// The object's own images outrank what the wrapper has said of them.
    fn add_embedded(&mut self, object: &str) {
        let Ok(binary) = fwdcheck_binary::read(Path::new(object)) else {
            return;
        };
        let mut latest = self.jobs.iter().rev().take(3);
        let said = latest.position(|job| job.tool == Tool::JitImage);
        if let Some(back) = said.filter(|back| self.jobs.len() - back > self.embedded_up_to) {
            self.jobs.remove(self.jobs.len() - 1 - back);
        }
        let stored = |image: &Image| {
            let triple = image.target.triple().filter(|it| !it.is_spir_aot())?;
            Some(real_build::stored_options(image, triple))
        };
        let mut images: Vec<_> = binary.images.iter().filter_map(stored).collect();
        images.dedup();
        self.jobs.append(&mut images);
        (self.chain_start, self.embedded_up_to) = (self.jobs.len(), self.jobs.len());
        self.last_is_inexact = false;
    }

    fn read_line(&mut self, line: &str) {
        if let Some((program, args)) = line.strip_prefix(" \"").and_then(|l| l.split_once('"')) {
            let args = if args.starts_with(" \"") {
                words::split_printed(args)
            } else {
                words::split_spaces(args).map(str::to_owned).collect()
            };
            let job = Job::new(Tool::of_program(program), args);
            self.end_chain_before(&job);
            self.jobs.push(job);
            self.last_is_inexact = true;
        } else if let Some(fields) = line.trim_start().strip_prefix("offload-wrapper: ") {
            if let Some((_, options)) = fields.split_once("compile-opts:") {
                // It may go on with the same fields for each further module.
                let ends = [", input: ", ", compile-opts:"].map(|it| options.find(it));
                let end = ends.into_iter().flatten().min();
                self.end_chain(&options[..end.unwrap_or(options.len())]);
            }
        } else if let Some(error) = printed::error(line) {
            match error.starts_with("clang-linker-wrapper:") {
                true => self.error.get_or_insert(error),
                false => self.tool_error.get_or_insert(error),
            };
        }
    }

    fn chain(&self) -> &[Job] {
        &self.jobs[self.chain_start.min(self.jobs.len())..]
    }

    fn chain_has(&self, is: fn(&Job) -> bool) -> bool {
        self.chain().iter().any(is)
    }

    /// Ends a chain for which the wrapper printed no line of its own, if `next` is past it.
    fn end_chain_before(&mut self, next: &Job) {
        let is_past = matches!(next.tool, Tool::Linker | Tool::LlvmLink)
            || next.tool.name() == "spirv-to-ir-wrapper"
            || is_sycl_link(next);
        // Community clang embeds no options.
        if is_past && (self.chain_has(is_sycl_link) || self.chain_has(is_backend)) {
            self.end_chain("");
        } else if is_past && self.chain_has(is_translation) {
            self.has_unreported_image = true;
        }
    }

    /// The wrapper has embedded an image with `options`: ` -g, link-opts: -x`.
    fn end_chain(&mut self, options: &str) {
        let (options, named) = match options.rsplit_once(", target: ") {
            Some((options, target)) => (options, Triple::parse(target)),
            None => (options, None),
        };
        let triple = named.or_else(|| triple_of(self.chain()));
        let triple = triple.unwrap_or(Triple::Jit);
        if !triple.is_spir_aot() && !self.chain_has(is_backend) {
            let (compile, link) = options.rsplit_once(", link-opts:").unwrap_or((options, ""));
            let [compile, link] = [compile, link].map(|it| it.strip_prefix(' ').unwrap_or(it));
            self.jobs.push(real_build::jit_image(compile, link, triple));
            self.last_is_inexact = false;
        }
        self.chain_start = self.jobs.len();
    }
}

fn is_sycl_link(job: &Job) -> bool {
    job.has("--sycl-link")
}

fn is_translation(job: &Job) -> bool {
    job.tool == Tool::LlvmSpirv
}

fn is_backend(job: &Job) -> bool {
    job.tool.is_backend()
}

/// The wrapper names each image that it unpacks after its triple: `a-spir64-unknown-unknown-….bc`.
fn triple_of(chain: &[Job]) -> Option<Triple> {
    let linker = chain.iter().find(|job| is_sycl_link(job));
    if let Some(triple) = linker.and_then(|job| job.values("--target=").find_map(Triple::parse)) {
        return Some(triple);
    }
    let files = chain.iter().flat_map(|job| &job.args);
    let mut names = files.filter_map(|file| Some(file.rsplit_once('/')?.1));
    names.find_map(|name| {
        let is_named = |triple: &Triple| name.contains(&format!("-{}-", triple.full_name()));
        let is_amds = name.contains("-amdgpu") && name.contains("-amd-amdhsa-");
        Triple::ALL
            .into_iter()
            .find(is_named)
            .or(is_amds.then_some(Triple::Amd))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_ins_record_replaces_the_wrappers_line() {
        let log = Log::parse(concat!(
            " \"/x/ocloc\" -options -DA -DB\n",
            "\0fwdcheck-call\x004\0ocloc\0-options\0-DA\n-DB\0\0",
            " offload-wrapper: compile-opts: ignored, link-opts: \n",
            " \"/x/llvm-link\" /t/a-spirv64-unknown-unknown-generic.bc\n",
            " offload-wrapper: output: a, input: b, compile-opts: =-g -x, link-opts: \n",
            "ld: error: a tool's\n",
            "/x/clang-linker-wrapper: error: 'ld' failed\n",
        ));
        let link = Job::new(Tool::LlvmLink, ["/t/a-spirv64-unknown-unknown-generic.bc"]);
        let ocloc = Job::new(Tool::Ocloc, ["-options", "-DA\n-DB", ""]);
        let image = Job::new(Tool::JitImage, ["-compile-opts==-g -x", "-target=spirv64"]);
        assert_eq!(log.jobs, [ocloc, link, image]);
        assert_eq!(
            log.error.unwrap(),
            "clang-linker-wrapper: error: 'ld' failed"
        );
    }

    #[test]
    fn an_image_without_a_line_is_noticed() {
        let jit = " \"llvm-link\" a\n \"llvm-spirv\" b\n";
        let is_unreported =
            |between| Log::parse(&format!("{jit}{between} \"ld\" c\n")).has_unreported_image;
        assert!(is_unreported(""));
        assert!(!is_unreported(" \"ocloc\" d\n"));
        assert!(!is_unreported(
            " offload-wrapper: compile-opts: , link-opts: \n"
        ));
    }
}
