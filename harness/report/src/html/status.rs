//! How the page shows a result's model and status.

use fwdcheck_core::OffloadModel;
use fwdcheck_runner::{CaseResult, Status};
use maud::{Markup, html};

use crate::overview::in_words;

pub const MODELS: [(OffloadModel, &str); 2] =
    [(OffloadModel::Old, "old"), (OffloadModel::New, "new")];

/// A plain lit test names no model, and stands with the default one.
pub fn model_of(result: &CaseResult) -> (OffloadModel, &'static str) {
    MODELS[usize::from(result.model == Some(OffloadModel::New))]
}

pub fn badge(status: Status) -> Markup {
    html! { span class={ "badge " (status) } { (in_words(status)) } }
}

/// Lowest for what most needs a look.
pub fn rank(status: Status) -> usize {
    let worst_first = Status::ALL.into_iter().rev();
    worst_first.take_while(|it| *it != status).count()
}
