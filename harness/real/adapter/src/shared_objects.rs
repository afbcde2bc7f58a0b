//! Compiles that several programs share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fwdcheck_core::Step;

/// An object, once one compile has made it.
type Slot = Arc<Mutex<Option<Vec<u8>>>>;

/// By the arguments and the sources of each.
#[derive(Debug, Default)]
pub struct SharedObjects(Mutex<HashMap<(Step, Vec<String>), Slot>>);

impl SharedObjects {
    pub fn slot(&self, step: &Step, sources: Vec<String>) -> Slot {
        Arc::clone(locked(&self.0).entry((step.clone(), sources)).or_default())
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
