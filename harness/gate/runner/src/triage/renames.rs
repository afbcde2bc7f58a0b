//! An argument that is gone in some cases and has another name in others.

use std::collections::HashMap;

use crate::triage::edits::IS_GONE;
use crate::triage::symptom::Symptom;

/// A snapshot shows only the wrapper's known options, so there a renamed one is simply gone. A real
/// build shows its new name, for all cases.
pub fn join_renames(symptoms: &mut [Symptom]) {
    let renames = symptoms.iter().filter_map(|it| {
        let (start, _) = it.title.split_once(" became ")?;
        Some((format!("{start}{IS_GONE}"), it.title.clone()))
    });
    let renames: HashMap<_, _> = renames.collect();
    for symptom in symptoms {
        if let Some(title) = renames.get(&symptom.title) {
            symptom.edit_title = std::mem::replace(&mut symptom.title, title.clone());
            symptom.rank = 1;
        }
    }
}
