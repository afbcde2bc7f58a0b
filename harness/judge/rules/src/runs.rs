//! What GPUs do with a program.

use std::collections::BTreeMap;
use std::sync::Arc;

use fwdcheck_core::program::{Image, Kernel, KernelGroup, Program};
use fwdcheck_runtime::{DRIVER_VERSION, Gpu, Lack, Launch, Outcome, Reason};
use serde::Serialize;

use crate::wanted::Wanted;
use crate::{Device, Finding, Rule};

/// What one GPU does with some kernels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Run {
    /// As the user typed it, or else ocloc's name.
    pub gpu: String,
    #[serde(skip)]
    pub title: String,
    /// The name on the box alone.
    #[serde(skip)]
    pub card: &'static str,
    pub outcome: Outcome,
    /// Sorted, and shared by the GPUs that treat the same ones alike.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub kernels: Arc<[Kernel]>,
    /// The options in effect, if they are the same for all its kernels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The release of the GPU driver that it holds for.
    pub driver: &'static str,
}

impl Run {
    /// Takes the outcome back. An earlier reason for that stays.
    pub fn doubt(&mut self, why: &str) {
        if self.outcome != Outcome::NotJudged || self.why.is_none() {
            self.why = Some(why.to_owned());
        }
        (self.outcome, self.options) = (Outcome::NotJudged, None);
    }

    pub fn not_judged(wanted: &Wanted, why: impl Into<String>) -> Self {
        Self {
            gpu: wanted.typed.clone(),
            title: wanted.to_string(),
            card: wanted.gpu().map_or("", |it| it.card),
            outcome: Outcome::NotJudged,
            kernels: Arc::default(),
            options: None,
            why: Some(why.into()),
            driver: DRIVER_VERSION,
        }
    }
}

/// A row for each outcome of each GPU, the best first.
pub fn by_kernel(program: &Program, wanted: &[Wanted]) -> Vec<Run> {
    let (groups, mut runs) = (program.kernel_groups(), Vec::new());
    let mut lists = BTreeMap::new();
    for wanted in wanted {
        let Some(gpu) = wanted.gpu() else {
            runs.push(Run::not_judged(wanted, not_simulated(wanted)));
            continue;
        };
        let mut by_outcome = BTreeMap::<_, Vec<_>>::new();
        for (index, group) in groups.iter().enumerate() {
            let launch = Launch::of(program, group, gpu);
            by_outcome
                .entry(launch.outcome())
                .or_default()
                .push((launch, index));
        }
        if groups.is_empty() {
            runs.push(Run::not_judged(wanted, "there is no linked kernel"));
        }
        for (outcome, mut launches) in by_outcome {
            let indices = Vec::from_iter(launches.iter().map(|(_, index)| *index));
            let kernels = Arc::clone(lists.entry(indices).or_insert_with_key(|indices| {
                let kernels = indices.iter().flat_map(|it| &groups[*it].kernels);
                let mut kernels = Vec::from_iter(kernels.copied().cloned());
                kernels.sort_unstable();
                Arc::<[_]>::from(kernels)
            }));
            launches.sort_by_key(|(_, index)| std::cmp::Reverse(groups[*index].kernels.len()));
            let (first, options) = (&launches[0].0, launches[0].0.options());
            let options = options.filter(|it| {
                launches
                    .iter()
                    .all(|(other, _)| other.options().as_ref() == Some(it))
            });
            let why = (first.reason != Reason::OwnCode).then(|| why(first));
            runs.push(Run {
                outcome,
                kernels,
                options,
                why,
                ..Run::not_judged(wanted, "")
            });
        }
    }
    runs
}

/// One row for each GPU, as flags tell of a kernel with no special needs: the worst that befalls any source.
/// With none `wanted`, the GPUs are those that are built.
pub fn by_flags(program: &Program, wanted: &[Wanted]) -> Vec<Run> {
    let is_built = |gpu: &&Gpu| program.images.iter().any(|it| has_own_build(it, gpu));
    let built = Vec::from_iter(Gpu::all().iter().filter(is_built).map(Wanted::from));
    let wanted = if wanted.is_empty() { &built } else { wanted };
    let worst = |it: &Wanted| match program.failures.first() {
        Some(_) => Some(Run::not_judged(it, "it does not build")),
        None => by_kernel(program, std::slice::from_ref(it))
            .pop()
            .map(|it| Run {
                kernels: Arc::default(),
                ..it
            }),
    };
    wanted.iter().filter_map(worst).collect()
}

fn has_own_build(image: &Image, gpu: &Gpu) -> bool {
    let mut built = image.builds.iter().filter_map(|it| Gpu::built_as(it.ip?));
    image.linked && built.any(|it| it.ip == gpu.ip)
}

/// The last image of these kernels that is built for `gpu` itself.
pub fn own_image<'a>(group: &KernelGroup<'a>, gpu: &Gpu) -> Option<&'a Image> {
    group
        .images
        .iter()
        .copied()
        .rfind(|it| has_own_build(it, gpu))
}

/// Kernels that have code for a GPU which never gets it.
pub struct Misdirected<'a> {
    pub launch: Launch<'a>,
    pub own: &'a Image,
    pub kernels: Vec<&'a Kernel>,
}

/// One for each GPU.
pub fn misdirected(program: &Program) -> Vec<Misdirected<'_>> {
    let mut all = BTreeMap::<_, Misdirected>::new();
    if program.images.iter().all(|it| it.builds.is_empty()) {
        return Vec::new();
    }
    for group in &program.kernel_groups() {
        for own in group.images.iter().filter(|it| it.linked) {
            for gpu in own.builds.iter().filter_map(|it| Gpu::built_as(it.ip?)) {
                let launch = Launch::of(program, group, gpu);
                let is_elsewhere = matches!(
                    launch.reason,
                    Reason::CompatibleCode
                        | Reason::Jit
                        | Reason::OtherBinary
                        | Reason::OtherBinaryWithoutIr
                        | Reason::NoImage
                );
                if is_elsewhere && gpu.lack(own).is_none() {
                    all.entry(gpu.ip)
                        .or_insert(Misdirected {
                            launch,
                            own,
                            kernels: Vec::new(),
                        })
                        .kernels
                        .extend(&group.kernels);
                }
            }
        }
    }
    all.into_values().collect()
}

impl Misdirected<'_> {
    pub fn finding(&self) -> Finding {
        let gpu = self.launch.gpu;
        let message = format!(
            "{gpu} never gets the code that is built for it: it {}",
            fate(&self.launch)
        );
        let fix =
            "build all GPUs in one image, with `-fsycl-targets=spir64_gen` and one `-device` list";
        Finding::error(Rule::WrongImage, message)
            .on(Device::from(gpu.ip))
            .with_fix(fix)
    }
}

pub fn image_in_words(image: Option<&Image>) -> String {
    let Some(image) = image else {
        return "no image".to_owned();
    };
    let versions = image.builds.iter().filter_map(|it| it.ip);
    match Vec::from_iter(versions.map(|it| Device::from(it.usual()))) {
        none if none.is_empty() => format!("the {} image", image.target),
        gpus => format!("the binary for {}", Device::list_in_words(&gpus)),
    }
}

pub(crate) fn not_simulated(wanted: &Wanted) -> String {
    format!("GPU driver {DRIVER_VERSION} does not have {wanted}")
}

/// Why a launch ends as it does, as a clause.
pub fn why(launch: &Launch) -> String {
    let image = image_in_words(launch.image);
    match launch.reason {
        Reason::OwnCode => "it has AOT code of its own".to_owned(),
        Reason::CompatibleCode => format!(
            "it runs the code for {}",
            launch
                .build
                .and_then(|it| it.ip)
                .map_or(image, |it| Device::from(it.usual()).in_words())
        ),
        Reason::Jit => "it is handed the JIT image".to_owned(),
        Reason::OtherBinary => format!(
            "it is handed {image}, and compiles the SPIR-V in that, with that build's options"
        ),
        Reason::OtherBinaryWithoutIr => {
            format!("it is handed {image}, which has no SPIR-V in it, and no other image is tried")
        }
        Reason::NoImage => "no image is for it (\"No kernel named\")".to_owned(),
        Reason::Unregistered => {
            "nothing registers the images with the run time (\"No kernel named\")".to_owned()
        }
        Reason::Lacks(Lack::SubGroupSize(1)) => "the image has ESIMD kernels and is not marked so, as in the new offload model of 2025.3 (\"Sub-group size 1 is not supported\")".to_owned(),
        Reason::Lacks(lack) => format!("the image needs {lack}, which it lacks"),
        Reason::CodeRemoved => "the kernel's code was removed from its binary".to_owned(),
        Reason::NoCode => format!("{image} holds no code"),
        Reason::Unlinked => "the device code is not linked yet".to_owned(),
        Reason::UnnamedGpu => "the binary does not name its GPU".to_owned(),
        Reason::OtherRuntime => "community clang's run time is not simulated".to_owned(),
    }
}

/// What an outcome means to the GPU's owner.
pub fn outcome_in_words(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Ready => "starts at once",
        Outcome::Compiles => "compiles first",
        Outcome::Fails => "fails",
        Outcome::NotJudged => "is not judged",
    }
}

/// "compiles first, as it is handed the JIT image".
pub fn fate(launch: &Launch) -> String {
    format!("{}, as {}", outcome_in_words(launch.outcome()), why(launch))
}

pub(crate) fn fate_before(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Ready => "started at once",
        Outcome::Compiles => "compiled first",
        _ => "failed",
    }
}

/// "14 GPUs (such as A770 and B580)", the best known first.
pub fn cards_in_words(gpus: &[&Gpu]) -> String {
    let mut cards = Vec::from_iter(gpus.iter().map(|it| it.card));
    cards.sort_by_key(|it| !["A770", "B580", "Max 1550", "Lunar Lake"].contains(it));
    match &cards[..] {
        [first, second, _, _, _, ..] => {
            format!("{} GPUs (such as {first} and {second})", cards.len())
        }
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => cards.concat(),
    }
}
