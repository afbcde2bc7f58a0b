//! Reports of runs, checks and audits: terminal, JUnit, GitHub and HTML.

mod audit;
mod check_text;
mod detail;
mod device_table;
mod diff_text;
mod finding;
mod github;
mod gpu_table;
mod groups;
mod html;
mod inspect;
mod junit;
mod overview;
mod requirements;
mod run;
mod run_diff;
mod saved;
mod terminal;
mod text;

pub use audit::write_diagnosis;
pub use check_text::Checked;
pub use detail::Detail;
pub use diff_text::write_diff;
pub use github::{summary, write_annotations};
pub use groups::write_groups;
pub use html::{comparison_page, diagnosis_page, inspection_page, run_page};
pub use inspect::{write_binary_diff, write_inspection};
pub use junit::junit;
pub use overview::Overview;
pub use requirements::write_requirements;
pub use run::{write_builds, write_case, write_counts, write_results};
pub use run_diff::{changed_entries, write_snapshot_diff};
pub use saved::{Merged, RunSize, Saved, merge};
pub use text::{names, printable};
