//! How much a report shows.

use crate::text::{clipped, printable};

/// How much is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verbosity {
    /// About one screen, however many files and images there are.
    Screen,
    /// Every file, image, kernel and finding.
    All,
}

impl Verbosity {
    pub(crate) fn limit(self, on_screen: usize) -> usize {
        match self {
            Self::Screen => on_screen,
            Self::All => usize::MAX,
        }
    }

    /// A binary's text, made safe for a terminal.
    pub(crate) fn shown(self, text: &str) -> String {
        printable(&clipped(text, self.limit(300))).replace('\n', "\\n")
    }
}
