//! The independent edits that turn one snapshot into another.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use fwdcheck_core::diff::Pairing;
use fwdcheck_core::words::join_shell;
use fwdcheck_core::{BuildLine, Tool, nearest};
use fwdcheck_ocloc::Ocloc;

use super::harmless::{self, Reach};
use super::shape;
use crate::snapshot::LineKind;
use crate::{Entry, Snapshot};

/// An argument that a tool no longer gets under its name.
#[derive(Clone, Debug)]
pub struct Loss {
    /// The tool and the name.
    pub argument: (String, String),
    pub is_renamed: bool,
}

/// One kind of change to the command lines.
pub struct Edit {
    /// Free of values, so that it is the same in every case that has this change.
    pub title: String,
    /// The same with this case's values.
    pub example: String,
    /// All that it can do shows in what the devices get. If they get the same, it is harmless.
    pub is_known: bool,
    /// See [`Symptom::is_on_the_way`].
    pub is_on_the_way: bool,
    pub loss: Option<Loss>,
    /// All that it can do shows in the device code.
    pub shows_in_code: bool,
    /// What it does to a program, where the edit alone tells.
    pub harm: Option<&'static str>,
}

impl Edit {
    fn of(line: &LineKind, title: String, example: String, is_known: bool) -> Self {
        // Unrelated regressions have these titles in common.
        let is_on_the_way = line.is_on_the_way() && ![MORE_JOBS, FEWER_JOBS].contains(&&*title);
        Self {
            title,
            example,
            is_known,
            is_on_the_way,
            loss: None,
            shows_in_code: false,
            harm: None,
        }
    }
}

const GAINED: &str = "now";
const LOST: &str = "no longer";

// A target brings its image and a whole chain of jobs, which make one change together.
const MORE_JOBS: &str = "there are more images or jobs";
const FEWER_JOBS: &str = "there are fewer images or jobs";
const TARGET_MACROS: &str = "cc1: other `__SYCL_TARGET_…` macros are defined";
const OTHER_ORDER: &str = "jobs or arguments come in another order";

/// An option with its separate values.
pub type Unit<'a> = &'a [String];
type Take<'t> = &'t mut dyn FnMut(Edit) -> bool;

/// The edits between two snapshots of the same steps, each title once.
pub fn list(old: &Snapshot, new: &Snapshot) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    walk(old, new, &mut |edit| {
        match edits.iter_mut().find(|known| known.title == edit.title) {
            Some(known) if known.is_known && !edit.is_known => *known = edit,
            Some(_) => {}
            None => edits.push(edit),
        }
        false
    });
    edits
}

/// `old` with just the edits whose titles are chosen.
pub fn apply(old: &Snapshot, new: &Snapshot, is_chosen: impl Fn(&str) -> bool) -> Option<Snapshot> {
    Snapshot::parse(&walk(old, new, &mut |edit| is_chosen(&edit.title)).join("\n")).ok()
}

/// Offers each edit to `take`, and gives the lines of `old` with those that it took.
fn walk(old: &Snapshot, new: &Snapshot, take: Take<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for (step, args) in old.steps.iter().enumerate() {
        lines.push(Entry { head: "$", args }.to_string());
        let reach = Reach::of(old, new, step);
        let old: Vec<_> = old.entries_of(step).collect();
        let new: Vec<_> = new.entries_of(step).collect();
        let pairing = Pairing::new(&old, &new, likeness);
        // The lines of a real build are sorted, so their order tells nothing.
        let of_trace = (old.iter().zip(&pairing.of_old))
            .filter(|(it, _)| BuildLine::of_head(it.head).is_none());
        let is_reordered = !of_trace.filter_map(|(_, partner)| *partner).is_sorted();
        let reordering = || Edit {
            title: OTHER_ORDER.to_owned(),
            example: "the jobs".to_owned(),
            is_known: true,
            is_on_the_way: false,
            loss: None,
            shows_in_code: false,
            harm: None,
        };
        let in_new_order = is_reordered && take(reordering());
        for slot in pairing.slots(in_new_order) {
            lines.extend(match slot {
                (Some(i), Some(j)) => Some(walk_job(old[i], new[j], reach, take)),
                (Some(i), None) => (!take(whole(old[i], LOST, &new))).then(|| old[i].to_string()),
                (None, Some(j)) => take(whole(new[j], GAINED, &old)).then(|| new[j].to_string()),
                (None, None) => None,
            });
        }
    }
    lines
}

fn likeness(old: &Entry<'_>, new: &Entry<'_>) -> Option<usize> {
    let shared = || old.args.iter().filter(|it| new.args.contains(it)).count();
    let [before, after] = [old, new].map(|entry| LineKind::of(*entry));
    match old == new {
        true => Some(usize::MAX),
        false => (old.head == new.head && before == after && !before.is_message()).then(shared),
    }
}

/// An entry that only one side has: `when` is [`GAINED`] or [`LOST`], and `others` is the other side.
fn whole(entry: Entry<'_>, when: &str, others: &[Entry<'_>]) -> Edit {
    let line = LineKind::of(entry);
    let message = || shape::of_message(&entry.args.concat());
    let is_reworded =
        line == LineKind::Failure && others.iter().any(|other| other.head == entry.head);
    let title = match &line {
        LineKind::Warning => format!("the driver {when} warns: {}", message()),
        LineKind::Failure if is_reworded => "the build fails in other words".to_owned(),
        LineKind::Failure => {
            "the build fails with another error, or now fails, or no longer does".to_owned()
        }
        LineKind::Stop => format!("the real build {when} stops: {}", message()),
        LineKind::Job(Tool::Cc1) if entry.head == Tool::Cc1.name() => TARGET_MACROS.to_owned(),
        _ if matches!(
            BuildLine::of_head(entry.head),
            Some(BuildLine::OnlyPrinted(_))
        ) =>
        {
            format!("the driver {when} prints a job that it does not run so: {line}")
        }
        _ if when == GAINED => MORE_JOBS.to_owned(),
        _ => FEWER_JOBS.to_owned(),
    };
    let example = format!("{when} `{line} {}`", join_shell(entry.args));
    Edit {
        // A whole line comes or goes as an effect, and tells nothing of the cause.
        is_on_the_way: false,
        harm: (line == LineKind::Image && when == LOST).then_some("the program lacks an image"),
        ..Edit::of(&line, title, example, is_reworded)
    }
}

fn units<'a>(job: Entry<'a>, line: &LineKind) -> Vec<Unit<'a>> {
    let (mut units, mut rest) = (Vec::new(), job.args);
    while let [first, after @ ..] = rest {
        let has_value = || {
            after
                .first()
                .is_some_and(|next| !next.starts_with(['-', '<']))
        };
        let values = match line {
            LineKind::Job(Tool::Ocloc) => fwdcheck_ocloc::arity(Ocloc::usual(), first).unwrap_or(0),
            LineKind::Job(Tool::Cc1) if first.starts_with('-') && !first.contains('=') => {
                usize::from(first == "-mllvm" || first == "-o" || has_value())
            }
            _ => usize::from(first == "-o"),
        };
        let (unit, tail) = rest.split_at(rest.len().min(1 + values));
        units.push(unit);
        rest = tail;
    }
    units
}

fn walk_job(old: Entry<'_>, new: Entry<'_>, reach: Reach, take: Take<'_>) -> String {
    let (head, line) = (old.head, LineKind::of(old));
    let (old, new) = (units(old, &line), units(new, &line));
    let pairing = Pairing::new(&old, &new, |a, b| (a == b).then_some(0));
    let reordering = || match harmless::may_reorder(&line, &new, reach) {
        true => Edit::of(
            &line,
            OTHER_ORDER.to_owned(),
            format!("the arguments of {line}"),
            true,
        ),
        false => Edit::of(
            &line,
            format!("{line}: its arguments come in another order"),
            String::new(),
            false,
        ),
    };
    let in_new_order = pairing.is_reordered() && take(reordering());
    let (mut dropped, mut inserted) = (Vec::new(), Vec::new());
    let mut rest = Hunk {
        removed: pairing.removed(),
        added: pairing.added(),
    };
    while let Some(hunk) = rest.split_off(&old, &new) {
        if take(hunk.describe(&line, &old, &new, reach)) {
            dropped.extend(hunk.removed);
            inserted.extend(hunk.added);
        }
    }
    let unit_of = |slot| match slot {
        (Some(i), _) => (!dropped.contains(&i)).then(|| old[i]),
        (None, j) => Option::filter(j, |j| inserted.contains(j)).map(|j: usize| new[j]),
    };
    let slots = pairing.slots(in_new_order).into_iter();
    let args = &slots.filter_map(unit_of).collect::<Vec<_>>().concat();
    Entry { head, args }.to_string()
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
            (Some(_), None) => format!("{LOST} `{before}`"),
            (None, _) => format!("{GAINED} `{after}`"),
        };
        let is_repeat = from.is_none() && added.iter().all(|it| old.contains(it));
        let is_known = !is_repeat && harmless::is_known(line, &removed, &added, reach);
        let is_image = |unit: &Unit<'_>| unit[0].starts_with("--image=");
        let is_macro = |unit: &Unit<'_>| unit[0].starts_with("-D__SYCL_TARGET_");
        if *line == LineKind::Job(Tool::Packager) && removed.iter().chain(&added).all(is_image) {
            return image_edit(&removed, &added, example, is_known);
        } else if removed.iter().chain(&added).all(is_macro) {
            return Edit::of(line, TARGET_MACROS.to_owned(), example, false);
        }
        let what = match (from.map(|it| name(it)), to.map(|it| name(it))) {
            (Some(from), Some(to)) if from != to => format!("`{from}` became `{to}`"),
            (Some(name), Some(_)) if name == shape::FILE => "it gets another file".to_owned(),
            (Some(name), Some(_)) => format!("`{name}` has another value"),
            (Some(name), None) if removed.iter().all(|it| new.contains(it)) => {
                format!("`{name}` is no longer repeated")
            }
            (None, Some(name)) if is_repeat => {
                format!("`{name}` is now repeated")
            }
            (Some(name), None) => format!("`{name}` is gone"),
            (None, name) => format!("`{}` is new", name.unwrap_or_default()),
        };
        let is_lost = |from: &&Unit<'_>| {
            to.map_or(!removed.iter().all(|it| new.contains(it)), |to| {
                name(to) != name(from)
            })
        };
        let loss = from.filter(is_lost).map(|it| Loss {
            argument: (line.to_string(), name(it)),
            is_renamed: to.is_some(),
        });
        let mut names = removed.iter().chain(&added).map(|it| name(it));
        Edit {
            loss,
            shows_in_code: !is_repeat && names.clone().all(|it| harmless::shows_in_code(line, &it)),
            harm: names
                .find_map(|it| harm_of_property(&it))
                .filter(|_| *line == LineKind::Image),
            ..Edit::of(line, format!("{line}: {what}"), example, is_known)
        }
    }
}

/// By the start of a word in an image's line.
fn harm_of_property(name: &str) -> Option<&'static str> {
    const HARMS: [(&str, &str); 11] = [
        (
            "arch=",
            "an image no longer tells which GPU it is for, so a GPU can be handed another's",
        ),
        ("sycl-grf-size=", "a kernel gets another register size"),
        (
            "sycl-register-alloc-mode=",
            "a kernel gets another register size",
        ),
        (
            "optLevel=",
            "a JIT image is compiled at another optimisation level",
        ),
        (
            "needs=",
            "an image misstates the needs of its kernels, so they run where they cannot, or the reverse",
        ),
        (
            "isEsimdImage=",
            "ESIMD kernels are taken for plain ones, or the reverse",
        ),
        (
            "entry=",
            "an image lists other kernels, so one can fail with \"No kernel named\"",
        ),
        ("compressed", "an image is no longer compressed, or now is"),
        (
            "syclKernelParamOpt=",
            "a kernel is passed the wrong arguments",
        ),
        (
            "syclSpecializationConstants",
            "specialization constants get other values",
        ),
        (
            "specConstsReplacedWithDefault=",
            "specialization constants get other values",
        ),
    ];
    HARMS
        .iter()
        .find(|(start, _)| name.starts_with(start))
        .map(|it| it.1)
}

fn image_edit<'a>(
    removed: &[Unit<'a>],
    added: &[Unit<'a>],
    example: String,
    is_known: bool,
) -> Edit {
    let line = &LineKind::Job(Tool::Packager);
    let fields = |images: &[Unit<'a>]| -> BTreeSet<_> {
        let of_image = |image: &Unit<'a>| shape::image_fields(&image[0]);
        images.iter().flat_map(of_image).collect()
    };
    let (old, new) = (fields(removed), fields(added));
    let differing = old.symmetric_difference(&new);
    let mut keys: Vec<_> = differing.map(|(key, _)| format!("`{key}=`")).collect();
    keys.dedup();
    // Nothing but the program shows whose code an image holds.
    let is_known =
        is_known && removed.len() == added.len() && !keys.iter().any(|key| key == "`file=`");
    let title = match removed.len().cmp(&added.len()) {
        Ordering::Less => MORE_JOBS.to_owned(),
        Ordering::Greater => FEWER_JOBS.to_owned(),
        Ordering::Equal if keys.is_empty() => "packager: the images are spelt otherwise".to_owned(),
        Ordering::Equal => {
            let only_in = |own: &BTreeSet<(&'a str, String)>, other| {
                let fields = own.difference(other).map(|(key, it)| format!("{key}={it}"));
                fields.collect::<Vec<_>>().join(",")
            };
            let title = format!("packager: an image has another {}", keys.join(" and "));
            let example = shape::became(&only_in(&old, &new), &only_in(&new, &old));
            return Edit::of(line, title, example, is_known);
        }
    };
    Edit::of(line, title, example, is_known)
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
        let titles: Vec<_> = list(&old, &new).into_iter().map(|it| it.title).collect();
        let expected = [
            "packager: an image has another `arch=`",
            "linker-wrapper: `--gpu-tool-arg=` became `--device-compiler=`",
            "ocloc: `-device` is no longer repeated",
        ];
        assert_eq!(titles, expected);
        let partly = apply(&old, &new, |title| title == expected[1]).unwrap();
        let left: Vec<_> = list(&partly, &new).into_iter().map(|it| it.title).collect();
        assert_eq!(left, [expected[0], expected[2]]);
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
            prop_assert_eq!(&apply(&old, &new, |_| false).unwrap(), &old);
            prop_assert_eq!(&apply(&old, &new, |_| true).unwrap(), &new);
        }
    }
}
