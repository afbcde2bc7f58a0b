//! Which commands share device code, so that a change of flags for one can befall another.

use crate::audit::build::CommandId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cluster(usize);

/// Each command points at another of its cluster, or at itself.
#[derive(Debug)]
pub struct Clusters(Vec<usize>);

impl Clusters {
    pub fn new(commands: usize) -> Self {
        Self((0..commands).collect())
    }

    pub fn of(&mut self, command: CommandId) -> Cluster {
        let mut at = command.index();
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        Cluster(at)
    }

    pub fn join(&mut self, a: CommandId, b: CommandId) {
        let (Cluster(a), Cluster(b)) = (self.of(a), self.of(b));
        self.0[a.max(b)] = a.min(b);
    }
}
