//! One link and the compile steps of its device code, as flags alone.

use fwdcheck_rules::FlagPlace;
use fwdcheck_trace::{Scenario, Step};

use crate::Stage;
use crate::flags::{Flag, FlagSet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// One for each distinct set of flags, in the order of the link's inputs.
    pub compiles: Vec<FlagSet>,
    /// Absent where `-fno-sycl-rdc -c` finishes the device code.
    pub link: Option<FlagSet>,
    /// The link compiles a source of its own.
    pub link_has_source: bool,
}

impl Recipe {
    pub fn stages(&self) -> impl Iterator<Item = (Stage, &FlagSet)> {
        let compiles = self.compiles.iter().map(|set| (Stage::Compile, set));
        compiles.chain(self.link.iter().map(|set| (Stage::Link, set)))
    }

    pub fn sets_mut(&mut self) -> impl Iterator<Item = &mut FlagSet> {
        self.compiles.iter_mut().chain(&mut self.link)
    }

    /// The steps, on made-up files. Members of archives count as objects of the link.
    pub fn scenario(&self) -> Scenario {
        let name = |index: usize| match u8::try_from(index) {
            Ok(letter @ 0..26) => char::from(b'a' + letter).to_string(),
            _ => format!("a{index}"),
        };
        let objects = (0..self.compiles.len()).map(|index| format!("{}.o", name(index)));
        let mut steps: Vec<Step> = Vec::new();
        for (index, (set, object)) in self.compiles.iter().zip(objects.clone()).enumerate() {
            steps.push(step(
                set,
                [
                    "-c".to_owned(),
                    format!("{}.cpp", name(index)),
                    "-o".to_owned(),
                    object,
                ],
            ));
        }
        if let Some(link) = &self.link {
            let source = self
                .link_has_source
                .then(|| format!("{}.cpp", name(self.compiles.len())));
            let output = link
                .is_device_link()
                .then(|| ["-o", "device.o"].map(str::to_owned));
            steps.push(step(
                link,
                source
                    .into_iter()
                    .chain(objects)
                    .chain(output.into_iter().flatten()),
            ));
        }
        Scenario::new("audit", steps)
    }

    /// Each flag with its stage, its index in its set, and its position in [`Self::scenario`].
    pub fn flags(&self) -> impl Iterator<Item = (&Flag, Stage, usize, FlagPlace)> {
        self.stages().enumerate().flat_map(|(step, (stage, set))| {
            let mut next = usize::from(set.spelling.marker().is_some());
            set.flags.iter().enumerate().map(move |(index, flag)| {
                let position = FlagPlace { step, index: next };
                next += flag.arguments().count();
                (flag, stage, index, position)
            })
        })
    }
}

fn step(set: &FlagSet, files: impl IntoIterator<Item = String>) -> Step {
    let flags = set.flags.iter().flat_map(Flag::arguments);
    let flags = set.spelling.marker().into_iter().chain(flags);
    flags.map(str::to_owned).chain(files).collect()
}
