//! The independent edits that turn one snapshot into another.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use fwdcheck_core::diff::Pairing;
use fwdcheck_core::words::join_shell;
use fwdcheck_core::{BuildLine, Tool, nearest};
use fwdcheck_ocloc::Ocloc;

use super::harmless::{self, Reach};
use super::shape;
use super::topic::{Argument, Topic, When};
use crate::line::LineKind;
use crate::{Line, Snapshot};

/// One kind of change to the command lines.
pub struct Edit {
    pub topic: Topic,
    /// The same with this case's values.
    pub example: String,
    /// All that it can do shows in what the devices get. If they get the same, it is harmless.
    pub is_known: bool,
    /// It is an edit to a tool that hands options or code on, and so can be how a device comes to get something else.
    pub is_on_the_way: bool,
    /// All that it can do shows in the device code.
    pub shows_in_code: bool,
    /// What it does to a program, where the edit alone tells.
    pub harm: Option<Topic>,
}

impl Edit {
    fn new(topic: Topic, example: String, is_known: bool) -> Self {
        Self {
            topic,
            example,
            is_known,
            is_on_the_way: false,
            shows_in_code: false,
            harm: None,
        }
    }

    /// As an edit of the arguments of `line`. A whole line comes or goes as an effect, and tells nothing of the cause.
    fn within(mut self, line: &LineKind) -> Self {
        // Unrelated regressions have these topics in common.
        let is_common = matches!(self.topic, Topic::MoreJobs | Topic::FewerJobs);
        self.is_on_the_way = line.is_on_the_way() && !is_common;
        self
    }
}

/// An option with its separate values.
pub type Unit<'a> = &'a [String];
type Take<'t> = &'t mut dyn FnMut(Edit) -> bool;

/// The edits between two snapshots of the same steps, each topic once.
pub fn list(old: &Snapshot, new: &Snapshot) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    walk(old, new, &mut |edit| {
        match edits.iter_mut().find(|known| known.topic == edit.topic) {
            Some(known) if known.is_known && !edit.is_known => *known = edit,
            Some(_) => {}
            None => edits.push(edit),
        }
        false
    });
    edits
}

/// `old` with just the edits whose topics are chosen.
pub fn apply(old: &Snapshot, new: &Snapshot, is_chosen: impl Fn(&Topic) -> bool) -> Snapshot {
    Snapshot::of_lines(walk(old, new, &mut |edit| is_chosen(&edit.topic)))
}

/// Offers each edit to `take`, and gives the lines of `old` with those that it took.
fn walk(old: &Snapshot, new: &Snapshot, take: Take<'_>) -> Vec<Line> {
    let (mut lines, sides) = (Vec::new(), [old.lines(), new.lines()]);
    for step in 0..old.steps.len() {
        let reach = Reach::of(old, new, step);
        let [mut old, new] = sides
            .each_ref()
            .map(|lines| Vec::from_iter(lines.iter().filter(|it| it.step == step)));
        lines.push(old.remove(0).clone());
        let new = new.get(1..).unwrap_or_default();
        let pairing = Pairing::new(&old, new, |old, new| likeness(old, new));
        // The lines of a real build are sorted, so their order tells nothing.
        let of_trace = (old.iter().zip(&pairing.of_old)).filter(|(it, _)| !it.is_of_build());
        let is_reordered = !of_trace.filter_map(|(_, partner)| *partner).is_sorted();
        let reordering = || Edit::new(Topic::OtherOrder, "the jobs".to_owned(), true);
        let in_new_order = is_reordered && take(reordering());
        for slot in pairing.slots(in_new_order) {
            lines.extend(match slot {
                (Some(i), Some(j)) => Some(walk_job(old[i], new[j], reach, take)),
                (Some(i), None) => {
                    (!take(whole(old[i], When::NoLonger, new))).then(|| old[i].clone())
                }
                (None, Some(j)) => take(whole(new[j], When::Now, &old)).then(|| new[j].clone()),
                (None, None) => None,
            });
        }
    }
    lines
}

fn likeness(old: &Line, new: &Line) -> Option<usize> {
    let shared = || old.args.iter().filter(|it| new.args.contains(it)).count();
    let [before, after] = [old, new].map(LineKind::of);
    match old == new {
        true => Some(usize::MAX),
        false => (old.head == new.head && before == after && !before.is_message()).then(shared),
    }
}

/// A line that only one side has. `others` is the other side.
fn whole(only: &Line, when: When, others: &[&Line]) -> Edit {
    let line = LineKind::of(only);
    let message = || shape::of_message(&only.args.concat());
    let topic = match &line {
        LineKind::Warning => Topic::Warns(when, message()),
        LineKind::Failure if others.iter().any(|other| other.head == only.head) => {
            Topic::RewordedFailure
        }
        LineKind::Failure => Topic::OtherFailure,
        LineKind::Stop => Topic::Stops(when, message()),
        LineKind::Job(Tool::Cc1) if !only.is_of_build() => Topic::TargetMacros,
        _ if let Some(BuildLine::OnlyPrinted(_)) = BuildLine::of_head(&only.head) => {
            Topic::OnlyPrints(when, line.clone())
        }
        _ if when == When::Now => Topic::MoreJobs,
        _ => Topic::FewerJobs,
    };
    let example = format!("{when} `{line} {}`", join_shell(&only.args));
    let is_known = topic == Topic::RewordedFailure;
    Edit {
        harm: (line == LineKind::Image && when == When::NoLonger).then_some(Topic::LacksImage),
        ..Edit::new(topic, example, is_known)
    }
}

fn units<'a>(job: &'a Line, line: &LineKind) -> Vec<Unit<'a>> {
    let (mut units, mut rest) = (Vec::new(), &job.args[..]);
    while let [first, after @ ..] = rest {
        let has_value = after.first().is_some_and(|it| !it.starts_with(['-', '<']));
        let values = match line {
            LineKind::Job(Tool::Ocloc) => fwdcheck_ocloc::arity(Ocloc::usual(), first).unwrap_or(0),
            LineKind::Job(Tool::Cc1) if first.starts_with('-') && !first.contains('=') => {
                usize::from(first == "-mllvm" || first == "-o" || has_value)
            }
            _ => usize::from(first == "-o"),
        };
        let (unit, tail) = rest.split_at(rest.len().min(1 + values));
        units.push(unit);
        rest = tail;
    }
    units
}

fn walk_job(old: &Line, new: &Line, reach: Reach, take: Take<'_>) -> Line {
    let (step, head, line) = (old.step, old.head.clone(), LineKind::of(old));
    let (old, new) = (units(old, &line), units(new, &line));
    let pairing = Pairing::new(&old, &new, |a, b| (a == b).then_some(0));
    let reordering = || match harmless::may_reorder(&line, &new, reach) {
        true => Edit::new(Topic::OtherOrder, format!("the arguments of {line}"), true),
        false => Edit::new(Topic::ArgumentOrder(line.clone()), String::new(), false),
    };
    let in_new_order = pairing.is_reordered() && take(reordering().within(&line));
    let (mut dropped, mut inserted) = (Vec::new(), Vec::new());
    let mut rest = Hunk {
        removed: pairing.removed(),
        added: pairing.added(),
    };
    while let Some(hunk) = rest.split_off(&old, &new) {
        if take(hunk.describe(&line, &old, &new, reach).within(&line)) {
            dropped.extend(hunk.removed);
            inserted.extend(hunk.added);
        }
    }
    let unit_of = |slot| match slot {
        (Some(i), _) => (!dropped.contains(&i)).then(|| old[i]),
        (None, j) => Option::filter(j, |j| inserted.contains(j)).map(|j: usize| new[j]),
    };
    let slots = pairing.slots(in_new_order).into_iter();
    let args = slots.filter_map(unit_of).collect::<Vec<_>>().concat();
    Line { step, head, args }
}

fn name(unit: Unit<'_>) -> String {
    shape::of_argument(&unit[0])
}

/// Whether the value of one turns up in the other, whole or as one of its words.
fn carries_on(old: Unit<'_>, new: Unit<'_>) -> bool {
    let (old, new) = (old.join(" "), new.join(" "));
    let value = old.split_once('=').map_or("", |(_, value)| value);
    let ends_in = |part: &str| !part.is_empty() && new.ends_with(&format!("={part}"));
    ends_in(value) || value.split(' ').any(ends_in)
}

/// Indices of the units that only one side has.
struct Hunk {
    removed: Vec<usize>,
    added: Vec<usize>,
}

impl Hunk {
    /// Takes out the units of one name on either side that belong together.
    fn split_off(&mut self, old: &[Unit<'_>], new: &[Unit<'_>]) -> Option<Self> {
        let pairs = || {
            let with_each = |&i: &usize| self.added.iter().map(move |&j| (old[i], new[j]));
            self.removed.iter().flat_map(with_each)
        };
        let is_gone = |unit| new.iter().all(|it| name(it) != name(unit));
        let is_alike = |a, b| nearest(&name(a), [name(b).as_str()]).is_some();
        let pair = (pairs().find(|&(a, b)| is_gone(a) && carries_on(a, b)))
            .or_else(|| pairs().find(|&(a, b)| name(a) == name(b)))
            .or_else(|| pairs().find(|&(a, b)| is_gone(a) && is_alike(a, b)));
        let (from, to) = match (pair, self.removed.first()) {
            (Some((a, b)), _) => (Some(name(a)), Some(name(b))),
            (None, Some(&i)) => (Some(name(old[i])), None),
            (None, None) => (None, Some(name(new[*self.added.first()?]))),
        };
        let extract = |indices: &mut Vec<usize>, units: &[Unit<'_>], wanted: Option<String>| {
            let is_wanted = |i: &mut usize| Some(name(units[*i])) == wanted;
            indices.extract_if(.., is_wanted).collect()
        };
        Some(Self {
            removed: extract(&mut self.removed, old, from),
            added: extract(&mut self.added, new, to),
        })
    }

    fn describe(&self, line: &LineKind, old: &[Unit<'_>], new: &[Unit<'_>], reach: Reach) -> Edit {
        let removed: Vec<_> = self.removed.iter().map(|&i| old[i]).collect();
        let added: Vec<_> = self.added.iter().map(|&j| new[j]).collect();
        let (before, after) = (join_shell(&removed.concat()), join_shell(&added.concat()));
        let (from, to) = (removed.first(), added.first());
        let example = match (from, to) {
            (Some(_), Some(_)) => shape::became(&before, &after),
            (Some(_), None) => format!("{} `{before}`", When::NoLonger),
            (None, _) => format!("{} `{after}`", When::Now),
        };
        let is_repeat = from.is_none() && added.iter().all(|it| old.contains(it));
        let is_known = !is_repeat && harmless::is_known(line, &removed, &added, reach);
        let is_image = |unit: &Unit<'_>| unit[0].starts_with("--image=");
        let is_macro = |unit: &Unit<'_>| unit[0].starts_with("-D__SYCL_TARGET_");
        if *line == LineKind::Job(Tool::Packager) && removed.iter().chain(&added).all(is_image) {
            return image_edit(&removed, &added, example, is_known);
        } else if removed.iter().chain(&added).all(is_macro) {
            return Edit::new(Topic::TargetMacros, example, false);
        }
        let change = match (from.map(|it| name(it)), to.map(|it| name(it))) {
            (Some(from), Some(to)) if from != to => Argument::Renamed(from, to),
            (Some(name), Some(_)) => Argument::OtherValue(name),
            (Some(name), None) if removed.iter().all(|it| new.contains(it)) => {
                Argument::Repeated(When::NoLonger, name)
            }
            (None, Some(name)) if is_repeat => Argument::Repeated(When::Now, name),
            (Some(name), None) => Argument::Gone(name),
            (None, name) => Argument::New(name.unwrap_or_default()),
        };
        let mut names = removed.iter().chain(&added).map(|it| name(it));
        Edit {
            shows_in_code: !is_repeat && names.clone().all(|it| harmless::shows_in_code(line, &it)),
            harm: names
                .find_map(|it| Topic::of_property(&it))
                .filter(|_| *line == LineKind::Image),
            ..Edit::new(Topic::Argument(line.clone(), change), example, is_known)
        }
    }
}

fn image_edit<'a>(
    removed: &[Unit<'a>],
    added: &[Unit<'a>],
    example: String,
    is_known: bool,
) -> Edit {
    let fields = |images: &[Unit<'a>]| -> BTreeSet<_> {
        let of_image = |image: &Unit<'a>| shape::image_fields(&image[0]);
        images.iter().flat_map(of_image).collect()
    };
    let (old, new) = (fields(removed), fields(added));
    let differing = old.symmetric_difference(&new);
    let mut keys: Vec<_> = differing.map(|(key, _)| (*key).to_owned()).collect();
    keys.dedup();
    // Nothing but the program shows whose code an image holds.
    let is_known =
        is_known && removed.len() == added.len() && !keys.iter().any(|key| key == "file");
    let topic = match removed.len().cmp(&added.len()) {
        Ordering::Less => Topic::MoreJobs,
        Ordering::Greater => Topic::FewerJobs,
        Ordering::Equal if keys.is_empty() => Topic::ImageFields(keys),
        Ordering::Equal => {
            let only_in = |own: &BTreeSet<(&'a str, String)>, other| {
                let fields = own.difference(other).map(|(key, it)| format!("{key}={it}"));
                fields.collect::<Vec<_>>().join(",")
            };
            let example = shape::became(&only_in(&old, &new), &only_in(&new, &old));
            return Edit::new(Topic::ImageFields(keys), example, is_known);
        }
    };
    Edit::new(topic, example, is_known)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn snapshot(jobs: &[(&str, Vec<&str>)]) -> Snapshot {
        let mut text = "$ \"a.cpp\"".to_owned();
        for (tool, args) in jobs {
            text.extend(["\n", tool]);
            text.extend(args.iter().map(|arg| format!(" {arg:?}")));
        }
        Snapshot::parse(&text).unwrap()
    }

    fn titles(old: &Snapshot, new: &Snapshot) -> Vec<String> {
        Vec::from_iter(list(old, new).iter().map(|it| it.topic.to_string()))
    }

    #[test]
    fn independent_edits_are_named_without_their_values() {
        let old = snapshot(&[
            ("packager", vec!["--image=file=<tmp>,arch=a,b,kind=sycl"]),
            ("linker-wrapper", vec!["--gpu-tool-arg=-device pvc"]),
            ("ocloc", vec!["-device", "pvc", "-device", "pvc"]),
        ]);
        let tokens = vec!["--device-compiler=T=-device", "--device-compiler=T=pvc"];
        let new = snapshot(&[
            ("packager", vec!["--image=file=<tmp>,arch=c,kind=sycl"]),
            ("linker-wrapper", tokens),
            ("ocloc", vec!["-device", "pvc"]),
        ]);
        let expected = [
            "packager: an image has another `arch=`",
            "linker-wrapper: `--gpu-tool-arg=` became `--device-compiler=`",
            "ocloc: `-device` is no longer repeated",
        ];
        assert_eq!(titles(&old, &new), expected);
        let partly = apply(&old, &new, |topic| topic.to_string() == expected[1]);
        assert_eq!(titles(&partly, &new), [expected[0], expected[2]]);
    }

    fn snapshots() -> impl Strategy<Value = Snapshot> {
        let tool = prop::sample::select(&["ocloc", "sycl-post-link", "packager"][..]);
        let words = &["-device", "-o", "pvc", "-DA", "-DB", "--a=1", "--b=1", ""][..];
        let args = prop::collection::vec(prop::sample::select(words), 0..6);
        prop::collection::vec((tool, args), 0..4).prop_map(|jobs| snapshot(&jobs))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_edits_are_the_whole_difference(old in snapshots(), new in snapshots()) {
            prop_assert_eq!(&apply(&old, &new, |_| false), &old);
            prop_assert_eq!(&apply(&old, &new, |_| true), &new);
        }
    }
}
