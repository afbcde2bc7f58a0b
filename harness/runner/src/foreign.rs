//! Foreign lit tests.

use crate::suite::TestFile;
use crate::{CaseResult, Runner};

pub struct LitTest;

impl LitTest {
    pub fn parse(_text: String) -> Self {
        Self
    }

    pub fn run(&self, _runner: &Runner<'_>, _file: &TestFile, result: &mut CaseResult) {
        result.add([crate::runner::aborted(
            "foreign lit tests are not built yet",
        )]);
    }
}
