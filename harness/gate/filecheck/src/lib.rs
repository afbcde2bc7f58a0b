//! FileCheck, in process: LLVM 22's directives, flags and exit statuses, and nothing of SYCL.
//!
//! `scan` finds the directives, `script` and `pattern` parse them, `matcher` holds them against the
//! input, and only if that fails does `diagnose` build a [`Failure`].
//!
//! ```
//! use fwdcheck_filecheck::{Options, run};
//!
//! let check = "CHECK: size [[#N:]]\nCHECK-NEXT: twice [[#mul(N, 2)]]\n";
//! assert!(run(check, "size 8\ntwice 16\n", &Options::default()).is_ok());
//! let failure = run(check, "size 8\ntwice 17\n", &Options::default()).unwrap_err();
//! assert_eq!((failure.line, failure.exit_status()), (Some(2), 1));
//! ```

mod definition;
mod diagnose;
mod failure;
mod format;
mod lint;
mod matcher;
mod numeric;
mod options;
mod pattern;
mod problem;
mod regex;
mod render;
mod scan;
mod script;
mod text;
mod variables;

pub use failure::{DirectiveReport, Failure, FailureKind, InputLine, Status};
pub use lint::{Lint, lint};
use matcher::Matcher;
pub use options::{DumpInput, Invocation, Options, UsageError};
use pattern::Context;
use text::{Haystack, LineIndex, canonicalize, fold};

/// Holds `input` against the directives of the check file `check`.
pub fn run(
    check: impl AsRef<[u8]>,
    input: impl AsRef<[u8]>,
    options: &Options,
) -> Result<(), Box<Failure>> {
    run_then(check.as_ref(), input.as_ref(), options, |_| ())
}

/// Like [`run`], and says where each directive matched.
pub fn explain(
    check: impl AsRef<[u8]>,
    input: impl AsRef<[u8]>,
    options: &Options,
) -> Result<Vec<DirectiveReport>, Box<Failure>> {
    run_then(check.as_ref(), input.as_ref(), options, |matcher| {
        diagnose::reports(matcher, &LineIndex::new(matcher.context.input.text))
    })
}

fn run_then<T>(
    check: &[u8],
    input: &[u8],
    options: &Options,
    on_success: fn(&Matcher<'_, '_>) -> T,
) -> Result<T, Box<Failure>> {
    let check = canonicalize(check, options.strict_whitespace);
    let text = canonicalize(input, options.strict_whitespace);
    let folded = fold(&text, options.ignore_case);
    let (directives, values) = script::parse(&check, options)?;
    if input.is_empty() && !options.allow_empty {
        return Err(Failure::invalid(
            "the input is empty, and `--allow-empty` is not given",
        ));
    }
    let input = Haystack {
        text: &text,
        folded: &folded,
    };
    let mut matcher = Matcher::new(&directives, Context::new(input, values, options), options);
    match matcher.run() {
        Ok(()) => Ok(on_success(&matcher)),
        Err(miss) => Err(diagnose::failure(&matcher, &miss)),
    }
}
