//! Triage, JUnit, GitHub and HTML reports of fwdcheck runs.

mod audit;
mod run;
mod run_diff;

pub use audit::write_audit;
pub use run::{write_case, write_counts, write_results};
pub use run_diff::{changed_entries, write_snapshot_diff};

mod check_text;
mod diff_text;

pub use check_text::{Checked, write_check};
pub use diff_text::write_diff;
