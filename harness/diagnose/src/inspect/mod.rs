//! Judges and compares the device code that binaries hold.
//!
//! It sees no flags and uses no model of a compiler. [`Coverage`] sorts a binary's kernels by where
//! they can run; the findings and the comparison both start from that.

mod baseline;
mod compare;
mod coverage;
mod expected;
mod finding;
mod gpus;
mod inspection;
mod options;

pub use compare::{Comparison, KernelChange, NotComparable, compare};
pub use coverage::{Coverage, Lack, Receiver, Row, Stage};
pub use expected::{Expected, UnknownDevice};
pub use finding::{Finding, Rule};
use fwdcheck_binary::Binary;
pub use inspection::{Inspected, Inspection, Unreadable};

/// What is wrong with one binary, errors first.
pub fn findings(binary: &Binary, expected: &[Expected]) -> Vec<Finding> {
    let coverage = Coverage::of(&binary.images);
    let mut findings = expected::findings(&coverage, expected);
    findings.extend(gpus::findings(&binary.images, &coverage, expected));
    findings.extend(options::findings(&binary.images, &coverage));
    findings.sort_by_key(|finding| !finding.is_error());
    findings
}
