//! The one differ of command lines, and of the arguments in them.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// A stretch of two lists: equal items, or those that gave way to others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub is_equal: bool,
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Both lists whole, as equal and changed runs in turn.
pub fn runs<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Run> {
    let (mut runs, mut at) = (Vec::<Run>::new(), (0, 0));
    for op in capture_diff_slices(Algorithm::Myers, old, new) {
        let (is_equal, start) = (op.tag() == DiffTag::Equal, at);
        at = (at.0 + op.old_range().len(), at.1 + op.new_range().len());
        match runs.last_mut().filter(|last| last.is_equal == is_equal) {
            Some(last) => (last.old.end, last.new.end) = at,
            None => runs.push(Run {
                is_equal,
                old: start.0..at.0,
                new: start.1..at.1,
            }),
        }
    }
    runs
}

/// Both lists of lines in order, as the old and the new index of each. A line that changed is paired with one of the same `tool`.
pub fn align<T: Hash + Ord>(
    old: &[T],
    new: &[T],
    tool: impl Fn(&T) -> &str,
) -> Vec<(Option<usize>, Option<usize>)> {
    let mut slots = Vec::new();
    for outer in runs(old, new) {
        let [before, after] = [&old[outer.old.clone()], &new[outer.new.clone()]]
            .map(|it| Vec::from_iter(it.iter().map(&tool)));
        for run in runs(&before, &after) {
            let old = run.old.map(|it| Some(outer.old.start + it));
            let new = run.new.map(|it| Some(outer.new.start + it));
            match run.is_equal {
                true => slots.extend(old.zip(new)),
                false => slots.extend(old.map(|it| (it, None)).chain(new.map(|it| (None, it)))),
            }
        }
    }
    slots
}

/// For each item of either list, the index of its partner in the other.
pub struct Pairing {
    pub of_old: Vec<Option<usize>>,
    pub of_new: Vec<Option<usize>>,
}

impl Pairing {
    /// Pairs equal items that keep their order, then the others by `likeness`, the most alike first.
    pub fn new<T: Hash + Ord>(
        old: &[T],
        new: &[T],
        likeness: impl Fn(&T, &T) -> Option<usize>,
    ) -> Self {
        let mut pairing = Self {
            of_old: vec![None; old.len()],
            of_new: vec![None; new.len()],
        };
        for run in runs(old, new).into_iter().filter(|run| run.is_equal) {
            run.old.zip(run.new).for_each(|(i, j)| pairing.join(i, j));
        }
        let (mut candidates, added) = (Vec::new(), pairing.added());
        for i in pairing.removed() {
            let scored = |&j: &usize| Some((likeness(&old[i], &new[j])?, i, j));
            candidates.extend(added.iter().filter_map(scored));
        }
        candidates.sort_by_key(|&(score, ..)| std::cmp::Reverse(score));
        for (_, i, j) in candidates {
            pairing.join(i, j);
        }
        pairing
    }

    fn join(&mut self, old: usize, new: usize) {
        if self.of_old[old].is_none() && self.of_new[new].is_none() {
            (self.of_old[old], self.of_new[new]) = (Some(new), Some(old));
        }
    }

    pub fn removed(&self) -> Vec<usize> {
        singles(&self.of_old)
    }

    pub fn added(&self) -> Vec<usize> {
        singles(&self.of_new)
    }

    pub fn is_reordered(&self) -> bool {
        !self.of_old.iter().flatten().is_sorted()
    }

    /// Every item once, as its old and its new index, in the order of one list. What only the other
    /// list has follows the item that it follows there.
    pub fn slots(&self, in_new_order: bool) -> Vec<(Option<usize>, Option<usize>)> {
        let (base, other) = match in_new_order {
            true => (&self.of_new, &self.of_old),
            false => (&self.of_old, &self.of_new),
        };
        let singles_from = |start: usize| {
            let run = (start..other.len()).take_while(|&j| other[j].is_none());
            run.map(|j| (None, Some(j)))
        };
        let mut slots: Vec<_> = singles_from(0).collect();
        for (i, &partner) in base.iter().enumerate() {
            slots.push((Some(i), partner));
            slots.extend(partner.into_iter().flat_map(|j| singles_from(j + 1)));
        }
        if in_new_order {
            slots.iter_mut().for_each(|it| *it = (it.1, it.0));
        }
        slots
    }
}

fn singles(partners: &[Option<usize>]) -> Vec<usize> {
    let indices = 0..partners.len();
    indices.filter(|&i| partners[i].is_none()).collect()
}
