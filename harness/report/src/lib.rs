//! Triage, JUnit, GitHub and HTML reports of fwdcheck runs.

mod run;
mod run_diff;

pub use run::{write_case, write_counts, write_results};
pub use run_diff::{changed_entries, write_snapshot_diff};
