//! Weighted choices that cost one integer each.
//!
//! `prop_oneof!` forks the runner for every branch that it might shrink to, which takes longer than
//! running a built-in toolchain.

use std::fmt::Debug;

use proptest::strategy::Strategy;

/// How much of the command line's language to draw from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    /// Intel targets, backend and linker options and implied options, with at most one object.
    Core,
    /// Also archives, sanitizers, translator options, link modes, odd quoting and other vendors.
    #[default]
    Full,
}

/// Values with their weights. Shrinking moves towards the first, so the simplest stands there.
pub(super) struct Odds<T: 'static> {
    pub core: &'static [(u32, T)],
    /// Drawn only in [`Scope::Full`].
    pub rest: &'static [(u32, T)],
}

impl<T: Copy + Debug> Odds<T> {
    pub fn strategy(self, scope: Scope) -> impl Strategy<Value = T> {
        let rest = if scope == Scope::Full { self.rest } else { &[] };
        let rows = self.core.iter().chain(rest);
        let tickets: Vec<T> = rows
            .flat_map(|(weight, value)| std::iter::repeat_n(*value, *weight as usize))
            .collect();
        proptest::sample::select(tickets)
    }
}

/// True once in `times`, and false when shrunk.
pub(super) fn one_in(times: u8) -> impl Strategy<Value = bool> {
    (0..times).prop_map(move |drawn| drawn == times - 1)
}

/// The item that a drawn byte stands for.
pub(super) fn pick<T: Copy>(items: &[T], drawn: u8) -> T {
    items[usize::from(drawn) % items.len()]
}
