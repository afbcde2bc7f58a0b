//! Asking the driver for a step's jobs, once for equal steps.

use std::collections::HashMap;
use std::env;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use fwdcheck_core::flags::{InputKind, Invocation};

use crate::ending::{EarlyEnd, Ran};
use crate::sandbox::Sandbox;

const WHOLE_LINES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/whole-lines.so"));
/// An answer has some 15 kB.
const MAX_ANSWERS: usize = 2_000;
/// Stands for the scratch folder. No argument can hold it.
const ROOT: &str = "\0scratch\0";

/// What `-###` printed, by its arguments.
#[derive(Debug, Default)]
pub struct Plans(Mutex<HashMap<Vec<String>, Ran>>);

impl Plans {
    pub fn ask(
        &self,
        driver: &Path,
        args: &[String],
        sandbox: &Sandbox,
        is_first_step: bool,
        timeout: Duration,
    ) -> Result<Ran, EarlyEnd> {
        let root = &*sandbox.root().to_string_lossy();
        let answers = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key: Vec<_> = args.iter().map(|it| it.replace(root, ROOT)).collect();
        // The driver looks into objects and archives, so what earlier steps built can change its jobs.
        let is_repeatable = is_first_step || only_compiles_sources(args);
        if let Some(known) = answers().get(&key).filter(|_| is_repeatable) {
            return Ok(known.replacing(ROOT, root));
        }
        let ran = print_jobs(driver, args, sandbox, timeout)?;
        if is_repeatable && ran.succeeded() && answers().len() < MAX_ANSWERS {
            answers().insert(key, ran.replacing(root, ROOT));
        }
        Ok(ran)
    }
}

fn print_jobs(
    driver: &Path,
    args: &[String],
    sandbox: &Sandbox,
    timeout: Duration,
) -> Result<Ran, EarlyEnd> {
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
        let ran = Ran::run(hurried, driver, timeout)?;
        // A compiler that was built with AddressSanitizer may refuse the library.
        if ran.succeeded() || !ran.output.contains("LD_PRELOAD") {
            return Ok(ran);
        }
    }
    Ran::run(command(), driver, timeout)
}

fn only_compiles_sources(args: &[String]) -> bool {
    let files = Invocation::parse(args).files;
    files.compile_only
        && files.inputs.iter().all(|it| it.kind == InputKind::Source)
        && !args.iter().any(|it| it.starts_with('@'))
}
