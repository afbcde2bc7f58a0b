//! `fwdcheck filecheck`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::Args as _;
use fwdcheck_core::{response_files, words};
use fwdcheck_filecheck::{DirectiveReport, DumpInput, Invocation, Status, UsageError};
use fwdcheck_system::input;

use crate::output::{self, Outcome};

/// Matching holds up to three copies of the input.
const MAX_INPUT_BYTES: u64 = 256 << 20;

const HELP: &str = "\
Flags (with one dash or two, and a value after `=` or as the next argument):
  --input-file=FILE               Check FILE, not standard input
  --check-prefix=PREFIX           Use PREFIX in place of CHECK
  --check-prefixes=A,B            Use several prefixes
  --comment-prefixes=A,B          Use these in place of COM and RUN
  -DNAME=TEXT                     Define a string variable
  -D#[FORMAT,]NAME=EXPRESSION     Define a numeric variable
  --implicit-check-not=PATTERN    Forbid PATTERN between all matches
  --match-full-lines              Make each match cover a whole line
  --strict-whitespace             Do not treat a run of blanks as one space
  --ignore-case                   Ignore the case of ASCII letters
  --allow-empty                   Accept an empty input
  --allow-unused-prefixes         Accept a prefix that no directive has
  --enable-var-scope              Forget variables without `$` at each label
  --allow-deprecated-dag-overlap  Let DAG matches overlap
  --extensions                    Enable CHECK-ABSENT: and {ARGS}, and warn of dead directives
  --dump-input=always|fail|never  Print the input, marked with what matched where
  -v, -vv                         List the directives of a run that passes too
  -h, --help                      Print this help

Exit status: 0 the input matches, 1 it does not (or a flag is unknown), 2 a file or directive is bad.

Examples:
  icpx -### -fsycl a.cpp 2>&1 | fwdcheck filecheck a.cpp
  fwdcheck filecheck test.cpp --check-prefixes=CHECK,PVC -DDEV=pvc --input-file jobs.txt
  fwdcheck trace -- -fsycl -fsycl-targets=intel_gpu_pvc a.cpp | fwdcheck filecheck --extensions pvc.check";

/// FileCheck, with its flags and exit statuses
#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = HELP)]
pub struct Args {
    /// The file with the CHECK lines, and FileCheck's flags in any order
    #[arg(
        value_name = "FILE|FLAG",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    args: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut words = words::split_gnu(&std::env::var("FILECHECK_OPTS").unwrap_or_default());
    words.extend(args.args);
    let words = response_files::expand(&words, Path::new("."))?;
    let mut errors = BufWriter::new(io::stderr().lock());
    let outcome = match Invocation::parse(&words) {
        Ok(invocation) => check(&invocation, &mut errors)?,
        Err(UsageError::Help) => print_help()?,
        Err(error) => {
            writeln!(errors, "fwdcheck: error: {error}")?;
            Outcome(error.exit_status())
        }
    };
    errors.flush()?;
    Ok(outcome)
}

fn print_help() -> io::Result<Outcome> {
    let help = Args::augment_args(clap::Command::new("fwdcheck filecheck")).render_help();
    let mut out = output::stdout();
    write!(out, "{}", help.ansi())?;
    out.flush()?;
    Ok(Outcome::HOLDS)
}

fn check(invocation: &Invocation, out: &mut impl Write) -> anyhow::Result<Outcome> {
    let Invocation {
        check_file,
        input_file,
        options,
        dump_input,
        verbose,
        ..
    } = invocation;
    let check = input::read_bytes(Path::new(check_file), input::MAX_FILE_BYTES)?;
    let input_path = Path::new(input_file.as_deref().unwrap_or("-"));
    let text = input::read_bytes(input_path, MAX_INPUT_BYTES)?;
    if options.extensions {
        // The file's other prefixes may belong to other runs, so only slips in ours are certain.
        let lints = fwdcheck_filecheck::lint(&String::from_utf8_lossy(&check), [options]);
        for lint in lints.iter().filter(|lint| lint.is_misspelling) {
            writeln!(out, "{check_file}:{}: warning: {lint}", lint.line)?;
        }
    }
    let always_dumps = *dump_input == Some(DumpInput::Always);
    let result = if *verbose || always_dumps {
        fwdcheck_filecheck::explain(&check, &text, options)
    } else {
        fwdcheck_filecheck::run(&check, &text, options).map(|()| Vec::new())
    };
    match result {
        Ok(directives) => {
            for directive in &directives {
                writeln!(out, "{directive}")?;
            }
            if always_dumps {
                dump(out, &text, &directives)?;
            }
            Ok(Outcome::HOLDS)
        }
        Err(failure) => {
            let input_name = input_file.as_deref().unwrap_or("standard input");
            write!(out, "{}", failure.render(check_file, input_name))?;
            if *dump_input >= Some(DumpInput::Fail) {
                dump(out, &text, &failure.directives)?;
            }
            Ok(Outcome(failure.exit_status()))
        }
    }
}

/// Prints the input with line numbers, and under each line the directives that matched on it.
fn dump(out: &mut impl Write, input: &[u8], directives: &[DirectiveReport]) -> io::Result<()> {
    let mut matches: Vec<(usize, &str)> = directives
        .iter()
        .filter_map(|directive| match directive.status {
            Status::Matched { input_line } => Some((input_line, directive.text.as_str())),
            _ => None,
        })
        .collect();
    matches.sort_by_key(|(line, _)| *line);
    let mut matches = matches.into_iter().peekable();
    writeln!(out, "input:")?;
    for (number, line) in (1..).zip(String::from_utf8_lossy(input).lines()) {
        writeln!(out, "{number:>6} | {line}")?;
        while let Some((_, directive)) = matches.next_if(|(line, _)| *line == number) {
            writeln!(out, "       ^ {directive}")?;
        }
    }
    Ok(())
}
