//! Which items of an old list are which of a new one, wherever they moved.

use std::hash::Hash;

use similar::{Algorithm, DiffTag, capture_diff_slices};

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
        let runs = capture_diff_slices(Algorithm::Myers, old, new);
        for run in runs.iter().filter(|run| run.tag() == DiffTag::Equal) {
            (run.old_range().zip(run.new_range())).for_each(|(i, j)| pairing.join(i, j));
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
