//! An argument that is gone in some cases and has another name in others.

use std::collections::HashMap;

use crate::triage::symptom::Symptom;

/// A snapshot shows only the wrapper's known options, so there a renamed one is simply gone. A real
/// build shows its new name, for all cases.
pub fn join_renames(symptoms: &mut [Symptom]) {
    let renamed = symptoms.iter().filter_map(|it| {
        Some((
            it.loss.clone().filter(|it| it.is_renamed)?.argument,
            it.title.clone(),
        ))
    });
    let renames: HashMap<_, _> = renamed.collect();
    for symptom in symptoms {
        if let Some(title) = symptom
            .loss
            .as_ref()
            .filter(|it| !it.is_renamed)
            .and_then(|it| renames.get(&it.argument))
        {
            symptom.edit_title = std::mem::replace(&mut symptom.title, title.clone());
            symptom.rank = 1;
        }
    }
}
