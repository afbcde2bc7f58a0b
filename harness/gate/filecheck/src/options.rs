//! FileCheck's command line, in the syntax of LLVM's option parser.

/// What decides a verdict. The default is FileCheck without flags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Empty means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// Empty means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// What follows each `-D`: `NAME=text` or `#NAME=expression`.
    pub definitions: Vec<String>,
    pub implicit_check_not: Vec<String>,
    pub match_full_lines: bool,
    pub strict_whitespace: bool,
    pub ignore_case: bool,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub enable_var_scope: bool,
    pub allow_dag_overlap: bool,
    /// Enables `CHECK-ABSENT:` and `{ARGS}`, which LLVM's FileCheck skips as plain text.
    pub extensions: bool,
}

impl Options {
    /// The check prefixes in force.
    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        or_default(&self.check_prefixes, &["CHECK"])
    }

    /// Whether the blanks around a pattern belong to it.
    pub(crate) fn keeps_outer_blanks(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    pub(crate) fn comments(&self) -> impl Iterator<Item = &str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }
}

fn or_default<'a>(given: &'a [String], default: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    let default = if given.is_empty() { default } else { &[] };
    given
        .iter()
        .map(String::as_str)
        .chain(default.iter().copied())
}

/// When to print the input. If the flag is repeated, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpInput {
    Never,
    Fail,
    Always,
}

/// A whole command line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub check_file: String,
    /// `None` is standard input.
    pub input_file: Option<String>,
    pub options: Options,
    pub dump_input: Option<DumpInput>,
    /// `-v` or `-vv`: list the directives of a run that passes too.
    pub verbose: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UsageError {
    #[error("unknown flag `{flag}`{}", .nearest.map(|name| format!(": did you mean `--{name}`?")).unwrap_or_default())]
    UnknownFlag {
        flag: String,
        nearest: Option<&'static str>,
    },
    #[error("`{0}` needs a value")]
    MissingValue(String),
    #[error("`{flag}` takes {expected}, not `{value}`")]
    BadValue {
        flag: String,
        value: String,
        expected: &'static str,
    },
    #[error("more than one check file: `{0}` and `{1}`")]
    SecondCheckFile(String, String),
    #[error("no check file given")]
    NoCheckFile,
    /// `--help` or `--version`, which end FileCheck with status 0.
    #[error("help was asked for")]
    Help,
}

impl UsageError {
    /// What LLVM's FileCheck exits with: its option parser uses 1, not 2.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Help => 0,
            Self::NoCheckFile => 2,
            _ => 1,
        }
    }
}

type Switch = fn(&mut Invocation, bool);
/// Fails with a description of the values that it takes.
type Setter = fn(&mut Invocation, &str) -> Result<(), &'static str>;

enum Flag {
    /// Alone, or with `=true` and the like.
    Switch(Switch),
    /// With `=value`, or the value as the next argument.
    Value(Setter),
}

#[rustfmt::skip]
const FLAGS: &[(&str, Flag)] = &[
    ("check-prefix", Flag::Value(|to, prefix| extend(&mut to.options.check_prefixes, [prefix]))),
    ("check-prefixes", Flag::Value(|to, list| extend(&mut to.options.check_prefixes, list.split(',')))),
    ("comment-prefixes", Flag::Value(|to, list| extend(&mut to.options.comment_prefixes, list.split(',')))),
    ("implicit-check-not", Flag::Value(|to, pattern| extend(&mut to.options.implicit_check_not, [pattern]))),
    ("input-file", Flag::Value(set_input_file)),
    ("dump-input", Flag::Value(set_dump_input)),
    ("dump-input-context", Flag::Value(|_, lines| lines.parse::<u32>().map(drop).or(Err("a number of lines")))),
    ("dump-input-filter", Flag::Value(check_dump_filter)),
    ("match-full-lines", Flag::Switch(|to, on| to.options.match_full_lines = on)),
    ("strict-whitespace", Flag::Switch(|to, on| to.options.strict_whitespace = on)),
    ("ignore-case", Flag::Switch(|to, on| to.options.ignore_case = on)),
    ("allow-empty", Flag::Switch(|to, on| to.options.allow_empty = on)),
    ("allow-unused-prefixes", Flag::Switch(|to, on| to.options.allow_unused_prefixes = on)),
    ("enable-var-scope", Flag::Switch(|to, on| to.options.enable_var_scope = on)),
    ("allow-deprecated-dag-overlap", Flag::Switch(|to, on| to.options.allow_dag_overlap = on)),
    ("extensions", Flag::Switch(|to, on| to.options.extensions = on)),
    ("v", Flag::Switch(|to, on| to.verbose = on)),
    ("vv", Flag::Switch(|to, on| to.verbose = on)),
    ("color", Flag::Switch(|_, _| {})),
];

fn extend<'a>(
    list: &mut Vec<String>,
    values: impl IntoIterator<Item = &'a str>,
) -> Result<(), &'static str> {
    list.extend(values.into_iter().map(str::to_owned));
    Ok(())
}

fn set_input_file(to: &mut Invocation, path: &str) -> Result<(), &'static str> {
    to.input_file = (path != "-").then(|| path.to_owned());
    Ok(())
}

fn set_dump_input(to: &mut Invocation, when: &str) -> Result<(), &'static str> {
    let when = match when {
        "never" => DumpInput::Never,
        "fail" => DumpInput::Fail,
        "always" => DumpInput::Always,
        _ => return Err("`always`, `fail` or `never`"),
    };
    to.dump_input = to.dump_input.max(Some(when));
    Ok(())
}

fn check_dump_filter(_: &mut Invocation, filter: &str) -> Result<(), &'static str> {
    match filter {
        "all" | "annotation-full" | "annotation" | "error" => Ok(()),
        _ => Err("`all`, `annotation-full`, `annotation` or `error`"),
    }
}

impl Invocation {
    /// Parses the arguments that follow the program's name.
    pub fn parse<S: AsRef<str>>(args: &[S]) -> Result<Self, UsageError> {
        let mut invocation = Self::default();
        let mut files = Vec::new();
        let mut args = args.iter().map(AsRef::as_ref);
        while let Some(arg) = args.next() {
            match arg {
                "--" => files.extend(args.by_ref()),
                _ if arg.len() > 1 && arg.starts_with('-') => invocation.apply(arg, &mut args)?,
                _ => files.push(arg),
            }
        }
        match files[..] {
            [] | [""] => return Err(UsageError::NoCheckFile),
            [file] => file.clone_into(&mut invocation.check_file),
            [first, second, ..] => {
                return Err(UsageError::SecondCheckFile(first.into(), second.into()));
            }
        }
        Ok(invocation)
    }

    fn apply<'a>(
        &mut self,
        arg: &'a str,
        following: &mut impl Iterator<Item = &'a str>,
    ) -> Result<(), UsageError> {
        let body = arg.strip_prefix("--").unwrap_or(&arg[1..]);
        let missing_value = || UsageError::MissingValue(arg.to_owned());
        if let Some(definition) = body.strip_prefix('D') {
            if definition.is_empty() {
                return Err(missing_value());
            }
            self.options.definitions.push(definition.to_owned());
            return Ok(());
        }
        if let "h" | "help" | "help-hidden" | "version" | "dump-input=help" = body {
            return Err(UsageError::Help);
        }
        let (name, joined) = match body.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (body, None),
        };
        let bad_value = |value: &str, expected| UsageError::BadValue {
            flag: format!("--{name}"),
            value: value.to_owned(),
            expected,
        };
        match FLAGS.iter().find(|(known, _)| *known == name) {
            Some((_, Flag::Switch(set))) => match joined.unwrap_or_default() {
                "" | "1" | "true" | "True" | "TRUE" => set(self, true),
                "0" | "false" | "False" | "FALSE" => set(self, false),
                other => return Err(bad_value(other, "`true` or `false`")),
            },
            Some((_, Flag::Value(set))) => {
                let value = joined
                    .or_else(|| following.next())
                    .ok_or_else(missing_value)?;
                set(self, value).map_err(|expected| bad_value(value, expected))?;
            }
            None => {
                return Err(UsageError::UnknownFlag {
                    flag: arg.to_owned(),
                    nearest: fwdcheck_core::nearest(name, FLAGS.iter().map(|(name, _)| *name)),
                });
            }
        }
        Ok(())
    }
}
