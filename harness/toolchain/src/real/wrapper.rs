//! Running the real `clang-linker-wrapper` with stand-ins for its tools, and reading what it ran.
//!
//! Nothing here depends on how a dialect spells its options: they go to the wrapper as they are.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use fwdcheck_trace::{Job, Tool, Triple, words};
use object::read::elf::{FileHeader, ProgramHeader};

use super::installation::Installation;
use super::printed::{self, Call};
use super::sandbox::Sandbox;

const LINKER_PATH: &str = "--linker-path=";
/// Takes the place of a hidden argument. The wrapper hands it on, and it does a linker no harm.
const HIDDEN: &str = "--undefined=fwdcheck_hidden_";
/// Starts a stand-in's record: a count, then that many words, each ended by NUL.
const RECORD: &str = "\0fwdcheck-call\0";
const STAND_INS: [&str; 6] = [
    "clang",
    "fatbinary",
    "llvm-link",
    "llvm-spirv",
    "ptxas",
    "sycl-post-link",
];

/// How much of a step's work has to be done for real.
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    pub output_is_read: bool,
    /// `llvm-spirv` may refuse them.
    pub has_translator_options: bool,
}

impl Depth {
    fn real_tools(self) -> &'static str {
        if self.output_is_read {
            "sycl-post-link llvm-spirv clang"
        } else if self.has_translator_options {
            "sycl-post-link llvm-spirv"
        } else {
            "sycl-post-link"
        }
    }
}

#[derive(Debug)]
pub struct Invocation<'a> {
    call: &'a Call,
    /// The indexes of the arguments that the wrapper does not get to see.
    hidden: Vec<usize>,
}

impl<'a> Invocation<'a> {
    /// Hides the host's files and libraries. They hold no device code, searching them for it is much
    /// of a link's time, and the user's own may not be there at all.
    pub fn new(call: &'a Call, sandbox: &Sandbox) -> Self {
        let mut is_for_linker = false;
        let mut is_hidden = |arg: &str| {
            let follows_linker_path = is_for_linker;
            is_for_linker |= arg.starts_with(LINKER_PATH);
            let path = match arg.split_once('=') {
                Some((option, _))
                    if ["sycl-", "-device-", "-tool-arg"]
                        .iter()
                        .any(|own| option.contains(own)) =>
                {
                    return false;
                }
                Some(("--wrapper-jobs" | "--ocloc-path", _)) => return true,
                Some((option, value)) if option.starts_with('-') => value,
                _ => arg,
            };
            follows_linker_path
                && match arg.strip_prefix("-l") {
                    Some(library) => !sandbox.has_archive(library),
                    None => !arg.starts_with("-L") && !sandbox.contains(path),
                }
        };
        let hidden = (0..call.args.len()).filter(|index| is_hidden(&call.args[*index]));
        Self {
            hidden: hidden.collect(),
            call,
        }
    }

    pub fn command(
        &self,
        wrapper: &Path,
        installation: &Installation,
        sandbox: &Sandbox,
        depth: Depth,
    ) -> io::Result<Command> {
        let mut args = self.call.args.clone();
        for index in &self.hidden {
            args[*index] = format!("{HIDDEN}{index}");
        }
        let stand_ins = sandbox.stand_ins("tools", STAND_INS)?;
        let mut linker = None;
        for arg in args.iter_mut().filter(|arg| arg.starts_with(LINKER_PATH)) {
            let program = &arg[LINKER_PATH.len()..];
            linker = host_linker(program, installation);
            let name = linker_name(program);
            let stand_in = sandbox.stand_ins("linker", [name])?.join(name);
            *arg = format!("{LINKER_PATH}{}", stand_in.display());
        }

        // The wrapper looks for tools beside its own executable first. Started through the dynamic
        // loader it finds none there, and takes the stand-ins from PATH.
        let folders = [&*stand_ins, &*installation.tools];
        let mut command = match dynamic_loader(wrapper) {
            Some(loader) => {
                let mut command = sandbox.command(loader, &folders);
                command.arg(fs_err::canonicalize(wrapper)?);
                command
            }
            None => sandbox.command(wrapper, &folders),
        };
        command
            .arg("--wrapper-verbose")
            .args(args)
            .env("FWDCHECK_COMPILER_TOOLS", &installation.tools)
            .env("FWDCHECK_REALLY_RUN", depth.real_tools())
            .env("FWDCHECK_LINKER", linker.unwrap_or_default());
        Ok(command)
    }

    pub fn read_log(&self, output: &str) -> Log {
        let mut log = Log::parse(output);
        for job in &mut log.jobs {
            if job.tool == Tool::Linker {
                // `--wrapper-verbose` was not the user's.
                job.args
                    .retain(|arg| arg != "--verbose" || self.call.has(arg));
            }
            for arg in &mut job.args {
                let index = arg
                    .strip_prefix(HIDDEN)
                    .and_then(|index| index.parse::<usize>().ok());
                if let Some(original) = index.and_then(|index| self.call.args.get(index)) {
                    arg.clone_from(original);
                }
            }
        }
        log
    }
}

fn linker_name(program: &str) -> &str {
    match Tool::of_program(program) {
        Tool::Linker => program.rsplit('/').next().unwrap_or(program),
        _ => "ld",
    }
}

/// The installed linker of that name: never a path that a flag gave.
pub fn host_linker(program: &str, installation: &Installation) -> Option<PathBuf> {
    let name = linker_name(program);
    installation.tool(name).or_else(|| which::which(name).ok())
}

/// The interpreter that an ELF program asks for.
fn dynamic_loader(program: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    let file = std::fs::File::open(program).ok()?;
    file.take(16 << 10).read_to_end(&mut start).ok()?;
    let header = object::elf::FileHeader64::<object::Endianness>::parse(&*start).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, &*start).ok()?;
    let mut loaders = segments.iter().flat_map(|s| s.interpreter(endian, &*start));
    Some(
        str::from_utf8(loaders.find_map(|loader| loader)?)
            .ok()?
            .into(),
    )
}

/// What a wrapper ran, from its verbose output with the stand-ins' records in between.
#[derive(Debug, Default)]
pub struct Log {
    pub jobs: Vec<Job>,
    /// The wrapper's own first error, or else any tool's.
    pub error: Option<String>,
    tool_error: Option<String>,
    /// The last job is only known from the wrapper's line, which loses argument boundaries.
    last_is_inexact: bool,
    /// Where the jobs of the image being built start.
    chain_start: usize,
}

impl Log {
    fn parse(output: &str) -> Self {
        let mut log = Self::default();
        let mut rest = output;
        while let Some((lines, record)) = rest.split_once(RECORD) {
            lines.lines().for_each(|line| log.read_line(line));
            let (count, record) = record.split_once('\0').unwrap_or_default();
            let count = count.parse::<u32>().unwrap_or_default() as usize;
            let mut fields = record.splitn(count + 1, '\0');
            let words = fields.by_ref().take(count).map(str::to_owned).collect();
            rest = fields.next().unwrap_or_default();
            if let Some(call) = Call::of_words(words) {
                log.add_exact(call.to_job());
            }
        }
        rest.lines().for_each(|line| log.read_line(line));
        log.error = log.error.or(log.tool_error.take());
        log
    }

    fn add_exact(&mut self, job: Job) {
        if self.last_is_inexact {
            self.jobs.pop_if(|last| last.tool == job.tool);
        }
        self.jobs.push(job);
        self.last_is_inexact = false;
    }

    fn read_line(&mut self, line: &str) {
        if let Some((program, args)) = line.strip_prefix(" \"").and_then(|l| l.split_once('"')) {
            let args = if args.starts_with(" \"") {
                words::split_printed(args)
            } else {
                words::split_spaces(args).map(str::to_owned).collect()
            };
            self.jobs.push(Job::new(Tool::of_program(program), args));
            self.last_is_inexact = true;
        } else if let Some(fields) = line.trim_start().strip_prefix("offload-wrapper: ") {
            if let Some((_, options)) = fields.split_once("compile-opts:") {
                self.end_chain(options);
            }
        } else if let Some(error) = printed::error(line) {
            let is_own = error.starts_with("clang-linker-wrapper:");
            let first = if is_own {
                &mut self.error
            } else {
                &mut self.tool_error
            };
            first.get_or_insert(error);
        }
    }

    /// The wrapper has embedded an image with `options`: ` -g, link-opts: -x`.
    fn end_chain(&mut self, options: &str) {
        let chain = &self.jobs[self.chain_start.min(self.jobs.len())..];
        let (options, named) = match options.rsplit_once(", target: ") {
            Some((options, target)) => (options, Triple::parse(target)),
            None => (options, None),
        };
        let triple = named.or_else(|| triple_of(chain)).unwrap_or(Triple::Jit);
        if !triple.is_spir_aot() && !chain.iter().any(|job| job.tool.is_backend()) {
            let (compile, link) = options.rsplit_once(", link-opts:").unwrap_or((options, ""));
            let args = [
                ("compile-opts", compile),
                ("link-opts", link),
                ("target", triple.short_name()),
            ]
            .into_iter()
            .map(|(key, value)| (key, value.strip_prefix(' ').unwrap_or(value)))
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| format!("-{key}={value}"));
            self.jobs.push(Job::new(Tool::JitImage, args));
            self.last_is_inexact = false;
        }
        self.chain_start = self.jobs.len();
    }
}

/// The wrapper names each image that it unpacks after its triple: `a-spir64-unknown-unknown-….bc`.
fn triple_of(chain: &[Job]) -> Option<Triple> {
    let files = chain.iter().flat_map(|job| &job.args);
    let mut names = files.filter_map(|file| Some(file.rsplit_once('/')?.1));
    names.find_map(|name| {
        let is_named = |triple: &Triple| name.contains(&format!("-{}-", triple.full_name()));
        Triple::ALL.into_iter().find(is_named)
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
}
