//! One link and the compile steps of its device code, as flags alone.

use fwdcheck_core::flags::{NO_WHOLE_ARCHIVE, WHOLE_ARCHIVE};
use fwdcheck_core::{Scenario, Step};
use fwdcheck_rules::FlagPlace;

use crate::audit::Stage;
use crate::audit::flags::{Flag, FlagSet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// One for each distinct set of flags, in the order of the link's inputs.
    pub compiles: Vec<FlagSet>,
    /// How many of the last compiles reach the link in archives.
    pub archived: usize,
    /// How many of the first of those archives the link takes whole.
    pub whole: usize,
    /// Absent where `-fno-sycl-rdc -c` finishes the device code.
    pub link: Option<FlagSet>,
    /// The link compiles a source of its own.
    pub link_has_source: bool,
    /// The link takes its archives as `-l:libx.a`.
    pub has_exact_names: bool,
}

impl Recipe {
    pub fn stages(&self) -> impl Iterator<Item = (Stage, &FlagSet)> {
        let compiles = self.compiles.iter().map(|set| (Stage::Compile, set));
        compiles.chain(self.link.iter().map(|set| (Stage::Link, set)))
    }

    pub fn sets_mut(&mut self) -> impl Iterator<Item = &mut FlagSet> {
        self.compiles.iter_mut().chain(&mut self.link)
    }

    pub fn flags_mut(&mut self) -> impl Iterator<Item = &mut Flag> {
        self.sets_mut().flat_map(|set| &mut set.flags)
    }

    /// The compile steps that a fix has put first, and those that stand for the ones of `original`.
    pub fn split_compiles(&self, original: &Self) -> (&[FlagSet], &[FlagSet]) {
        let added = self.compiles.len() - original.compiles.len();
        self.compiles.split_at(added)
    }

    fn objects(&self) -> usize {
        self.compiles.len() - self.archived
    }

    /// The link's own source is `a`, so that no name changes if it gets a step of its own.
    fn stem(&self, compile: usize) -> String {
        let index = compile + usize::from(self.link_has_source);
        match u8::try_from(index) {
            Ok(letter @ 0..26) => char::from(b'a' + letter).to_string(),
            _ => format!("a{index}"),
        }
    }

    pub fn is_archived(&self, source: &str) -> bool {
        (self.objects()..self.compiles.len())
            .any(|it| source.strip_suffix(".cpp") == Some(&self.stem(it)))
    }

    /// The compile steps, then an `ar` for each archived one, then the link, on made-up files.
    pub fn scenario(&self) -> Scenario {
        let (mut steps, mut archives) = (Vec::new(), Vec::new());
        let mut inputs = Vec::from_iter(self.link_has_source.then(|| "a.cpp".to_owned()));
        for (index, set) in self.compiles.iter().enumerate() {
            let stem = self.stem(index);
            let (source, object) = (format!("{stem}.cpp"), format!("{stem}.o"));
            let archive = format!("lib{stem}.a");
            steps.push(step(set, &["-c", &source, "-o", &object]));
            let Some(number) = index.checked_sub(self.objects()) else {
                inputs.push(object);
                continue;
            };
            archives.push(Step::from_iter(["ar", "rcs", &archive, &object]));
            let archive = if self.has_exact_names {
                format!("-l:{archive}")
            } else {
                archive
            };
            match number < self.whole {
                true => inputs.extend([
                    format!("-Wl,{WHOLE_ARCHIVE}"),
                    archive,
                    format!("-Wl,{NO_WHOLE_ARCHIVE}"),
                ]),
                false => inputs.push(archive),
            }
        }
        steps.append(&mut archives);
        inputs.extend(self.has_exact_names.then(|| "-L.".to_owned()));
        if let Some(link) = &self.link {
            if link.is_device_link() {
                inputs.extend(["-o", "device.o"].map(str::to_owned));
            }
            steps.push(step(link, &inputs));
        }
        let is_prebuilt = |step: &usize| self.compiles[*step].is_prebuilt;
        Scenario {
            prebuilt: (0..self.compiles.len()).filter(is_prebuilt).collect(),
            ..Scenario::new("audit", steps)
        }
    }

    /// Each flag with its stage, its index in its set, and its position in [`Self::scenario`].
    pub fn flags(&self) -> impl Iterator<Item = (&Flag, Stage, usize, FlagPlace)> {
        self.stages().enumerate().flat_map(|(step, (stage, set))| {
            let step = match stage {
                Stage::Compile => step,
                Stage::Link => step + self.archived,
            };
            let mut next = usize::from(set.spelling.marker().is_some());
            set.flags.iter().enumerate().map(move |(index, flag)| {
                let position = FlagPlace { step, index: next };
                next += flag.arguments().count();
                (flag, stage, index, position)
            })
        })
    }
}

fn step(set: &FlagSet, files: &[impl AsRef<str>]) -> Step {
    let flags = set.flags.iter().flat_map(Flag::arguments);
    let flags = set.spelling.marker().into_iter().chain(flags);
    flags.chain(files.iter().map(AsRef::as_ref)).collect()
}
