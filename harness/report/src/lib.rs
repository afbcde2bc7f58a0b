//! Reports of runs, checks and audits: terminal, triage, JUnit, GitHub and HTML.

mod audit;
mod check_text;
mod diff_text;
mod github;
mod html;
mod inspect;
mod junit;
mod overview;
mod requirements;
mod run;
mod run_diff;
mod saved;
mod text;
mod triage;

pub use audit::write_audit;
pub use check_text::{Checked, write_check};
pub use diff_text::write_diff;
pub use github::{summary, write_annotations};
pub use html::{audit_page, run_page};
pub use inspect::{Detail, write_binary_diff, write_inspection};
pub use junit::junit;
pub use overview::Overview;
pub use requirements::write_requirements;
pub use run::{write_builds, write_case, write_counts, write_results};
pub use run_diff::{changed_entries, write_snapshot_diff};
pub use saved::{Merged, RunSize, Saved, merge};
pub use text::printable;
pub use triage::{AcceptError, Accepted, Aspect, Group, GroupId, GroupKind, Triage, write_groups};
