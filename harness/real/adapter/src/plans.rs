//! Asking the driver for a step's jobs, once for equal steps.

use std::env;

use fwdcheck_core::flags::{InputKind, Invocation};

use crate::ending::{EarlyEnd, Ran};
use crate::lock::locked;
use crate::sandbox::Sandbox;
use crate::shared::Shared;

const WHOLE_LINES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/whole-lines.so"));
/// An answer has some 15 kB.
const MAX_ANSWERS: usize = 2_000;
/// Stands for the scratch folder. No argument can hold it.
const ROOT: &str = "\0scratch\0";

impl Shared {
    /// What the driver prints for step number `step` with `-###`.
    pub fn plan(&self, sandbox: &Sandbox, step: usize, args: &[String]) -> Result<Ran, EarlyEnd> {
        let root = &*sandbox.root().to_string_lossy();
        let key: Vec<_> = args.iter().map(|it| it.replace(root, ROOT)).collect();
        // The driver looks into objects and archives, so what earlier steps built can change its jobs.
        let is_repeatable = step == 0 || only_compiles_sources(args);
        if is_repeatable && let Some(known) = locked(&self.plans).get(&key) {
            return Ok(known.replacing(ROOT, root));
        }
        let ran = self.print_jobs(sandbox, args)?;
        if is_repeatable && ran.succeeded() && locked(&self.plans).len() < MAX_ANSWERS {
            locked(&self.plans).insert(key, ran.replacing(root, ROOT));
        }
        Ok(ran)
    }

    fn print_jobs(&self, sandbox: &Sandbox, args: &[String]) -> Result<Ran, EarlyEnd> {
        let driver = &self.installation.driver;
        let command = || {
            let mut command = sandbox.command(driver, &[]);
            command.arg("-###").args(args);
            command
        };
        if env::var_os("LD_PRELOAD").is_none() {
            fs_err::write(sandbox.root().join("whole-lines.so"), WHOLE_LINES)?;
            let mut hurried = command();
            // The loader would split an absolute path at its spaces.
            hurried.env("LD_PRELOAD", "../whole-lines.so");
            let ran = Ran::run(hurried, driver, self.timeout)?;
            // A compiler that was built with AddressSanitizer may refuse the library.
            if ran.succeeded() || !ran.output.contains("LD_PRELOAD") {
                return Ok(ran);
            }
        }
        Ran::run(command(), driver, self.timeout)
    }
}

fn only_compiles_sources(args: &[String]) -> bool {
    let files = Invocation::parse(args).files;
    files.compile_only
        && files.inputs.iter().all(|it| it.kind == InputKind::Source)
        && !args.iter().any(|it| it.starts_with('@'))
}
