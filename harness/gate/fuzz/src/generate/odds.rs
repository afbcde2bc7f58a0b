//! Weighted choices that cost one integer each.
//!
//! `prop_oneof!` forks the runner for every branch that it might shrink to, which takes longer than
//! running a built-in toolchain.

use std::fmt::Debug;

use fwdcheck_core::OffloadModel;
use proptest::sample::{Select, select};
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
        weighted(self.core.iter().chain(rest))
    }
}

/// [`Odds`] that are the same in any scope.
pub(super) fn weighted<T: Copy + Debug + 'static>(
    rows: impl IntoIterator<Item = &'static (u32, T)>,
) -> Select<T> {
    let tickets = |&(weight, value): &(u32, T)| std::iter::repeat_n(value, weight as usize);
    select(Vec::from_iter(rows.into_iter().flat_map(tickets)))
}

/// `only`, or else either.
pub(super) fn offload_model(only: Option<OffloadModel>) -> Select<OffloadModel> {
    select(only.map_or(OffloadModel::ALL.to_vec(), |it| vec![it]))
}

/// True once in `times`, and false when shrunk.
pub(super) fn one_in(times: u8) -> impl Strategy<Value = bool> {
    (0..times).prop_map(move |drawn| drawn == times - 1)
}

/// The item that a drawn byte stands for.
pub(super) fn pick<T: Copy>(items: &[T], drawn: u8) -> T {
    items[usize::from(drawn) % items.len()]
}
