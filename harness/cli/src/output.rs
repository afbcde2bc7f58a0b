//! Standard output and exit statuses.

mod inert;
mod unjudged;

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use self::inert::Inert;
pub use self::unjudged::Unjudged;

/// A command's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome(pub u8);

impl Outcome {
    pub const HOLDS: Self = Self(0);
    /// A failed case, an error-level finding or a verdict other than `same`.
    pub const FAILS: Self = Self(1);
    pub const BAD_INPUT: Self = Self(2);
    /// What a shell reports for SIGPIPE: output that nobody read must not pass a gate.
    pub const CLOSED_PIPE: Self = Self(141);

    pub fn holds_if(holds: bool) -> Self {
        if holds { Self::HOLDS } else { Self::FAILS }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// JSON Lines, in input order
    Json,
}

/// Buffered standard output that drops colour unless it is a terminal. Flush it to see errors.
pub fn stdout() -> impl Write {
    BufWriter::new(anstream::stdout().lock())
}

/// [`stdout`] for a report that repeats the user's text. In the log of GitHub Actions, that text
/// must not pass for a workflow command.
pub fn report_stdout(format: Format, for_github: bool) -> impl Write {
    // JSON has no colour to look for.
    let colour = match format {
        Format::Text => anstream::ColorChoice::Auto,
        Format::Json => anstream::ColorChoice::AlwaysAnsi,
    };
    let stream = anstream::AutoStream::new(io::stdout().lock(), colour);
    Inert::new(
        BufWriter::with_capacity(1 << 16, stream),
        format == Format::Text && is_read_by_github(for_github),
    )
}

/// As [`report_stdout`], for the text that goes beside JSON.
pub fn report_stderr(for_github: bool) -> impl Write {
    Inert::new(anstream::stderr(), is_read_by_github(for_github))
}

fn is_read_by_github(for_github: bool) -> bool {
    for_github || std::env::var_os("GITHUB_ACTIONS").is_some()
}

pub fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = Vec::with_capacity(4096);
    serde_json::to_writer(&mut line, value)?;
    line.push(b'\n');
    out.write_all(&line)
}
