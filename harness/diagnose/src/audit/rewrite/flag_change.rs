//! Other offloading flags in a command as it was typed.

use super::candidates::surplus;
use crate::audit::flags::Flag;
use crate::audit::typed::{Role, Typed, Words};

pub struct FlagChange {
    /// For each of the old flags.
    is_removed: Vec<bool>,
    added: Vec<Flag>,
}

impl FlagChange {
    pub fn new(old: &[Flag], new: &[Flag]) -> Self {
        let removed = surplus(old, new);
        let is_removed = |flag: &Flag| removed.iter().any(|it| std::ptr::eq(*it, flag));
        Self {
            is_removed: old.iter().map(is_removed).collect(),
            added: surplus(new, old).into_iter().cloned().collect(),
        }
    }

    /// New flags go after the last offloading flag, and so before a `--` or `/link`.
    pub fn apply(&self, words: &mut Words, typed: &Typed) {
        let is_flag = |role: &Role| matches!(role, Role::Flag | Role::FlagValue);
        let last = words.iter().rposition(|(role, _)| is_flag(role));
        let end = last.unwrap_or(0) + 1;
        let added = self.added.iter().flat_map(Flag::arguments);
        words.splice(end..end, added.map(|it| typed.word(it)));
        // `dpcpp` has a first flag that nobody typed, and a host link has flags that are in no set.
        let written = words.iter().filter(|(role, _)| *role == Role::Flag);
        let implied = self.is_removed.len().saturating_sub(written.count());
        let (mut removals, mut goes) = (self.is_removed[implied..].iter(), false);
        words.retain(|(role, _)| {
            if *role == Role::Flag {
                goes = removals.next() == Some(&true);
            }
            !(is_flag(role) && goes)
        });
    }
}
