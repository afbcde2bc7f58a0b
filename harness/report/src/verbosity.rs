//! How much a report shows.

use crate::text::{clipped, one_line};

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
        one_line(&clipped(text, self.limit(300)))
    }
}
