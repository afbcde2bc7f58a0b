//! All that a judgement depends on, besides the flags and the trace.

use fwdcheck_core::Vocabulary;
use fwdcheck_core::config::Config;
use fwdcheck_ocloc::Ocloc;

#[derive(Clone, Copy, Debug)]
pub struct Criteria<'a> {
    pub ocloc: &'a Ocloc,
    pub vocabulary: Vocabulary,
    pub config: &'a Config,
    /// Whether ways and the table are wanted.
    pub explain: bool,
    pub warns_of_idle_flags: bool,
}
