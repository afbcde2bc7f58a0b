//! Findings on which GPUs are built, and for which kernels.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::program::{ArchName, Format, Image, Kernel, Program};
use fwdcheck_rules::wanted::{Wanted, WantedKind, gpus_named};
use fwdcheck_rules::{Detail, Device, Finding, Rule, in_backticks, kernels_in_words, runs};
use fwdcheck_runtime::{Gpu, Launch, Outcome};

use crate::inspect::coverage::{Coverage, Receiver, Stage};

const SAME_TARGETS: &str = "give every compile the `-fsycl-targets=` of the link";
pub(crate) const KEEP_KERNELS: &str = "give every compile the `-fsycl-targets=` of the link, and \
    link a static library of kernels with `-Wl,--whole-archive`";

pub(crate) fn findings(
    binary: &Program,
    coverage: &Coverage<'_>,
    expected: &[Wanted],
) -> Vec<Finding> {
    let images = &binary.images;
    let mut findings = images_without_code(images, coverage);
    if images
        .iter()
        .any(|it| it.is_unregistered && !it.kernels.is_empty())
    {
        let message = "nothing registers the images with the SYCL run time, so each kernel fails with \"No kernel named\"";
        let fix = "keep the constructors of the offload wrapper's object: see what the link, or a later tool, does to `.init_array`";
        let finding = Finding::error(Rule::NotRegistered, message).with_fix(fix);
        findings.push(finding.of("registration"));
    }
    findings.extend(targets_without_kernels(binary, coverage));
    findings.extend(built_for_another(images));
    findings.extend(kernels_of_some_gpus(binary, coverage, expected));
    findings.extend(built_twice(images));
    findings
}

/// What becomes of `kernels` on a device that has no AOT code for them, and which of them fail there.
fn fate(
    binary: &Program,
    coverage: &Coverage<'_>,
    device: &Receiver,
    kernels: &[&Kernel],
) -> (String, Vec<Kernel>) {
    let gpu = match device {
        Receiver::Gpu(ip) => Gpu::built_as(*ip),
        _ => None,
    };
    let Some(gpu) = gpu else {
        let failing = coverage.unbuildable(kernels);
        let fate = match failing[..] {
            [] => "compiles first",
            _ => "fails, as there is no JIT image",
        };
        return (fate.to_owned(), failing);
    };
    let kernels = foldhash::HashSet::from_iter(kernels);
    let (mut launches, mut failing) = (Vec::new(), Vec::new());
    let groups = binary.kernel_groups();
    for group in groups.iter().filter(|it| kernels.contains(&it.kernels[0])) {
        let launch = Launch::of(binary, group, gpu);
        if launch.outcome() == Outcome::Fails {
            failing.extend(group.kernels.iter().copied().cloned());
        }
        launches.push(launch);
    }
    let worst = launches.iter().max_by_key(|it| it.outcome());
    (worst.map(runs::fate).unwrap_or_default(), failing)
}

fn in_words(gpus: impl IntoIterator<Item = IpVersion>) -> String {
    Device::list_in_words(&gpus.into_iter().map(Device::from).collect::<Vec<_>>())
}

/// An image that lists kernels and is meant to be ready, but is not.
fn images_without_code(images: &[Image], coverage: &Coverage<'_>) -> Vec<Finding> {
    let mut empty = BTreeMap::<_, Vec<&Kernel>>::new();
    for image in images.iter().filter(|image| image.linked) {
        let Some(triple) = image.target.triple().filter(|triple| triple.is_spir()) else {
            continue;
        };
        let names_gpu =
            (image.arch.as_ref()).is_some_and(|arch| gpus_named(arch.as_str()).is_some());
        let holds = match image.format {
            Format::Empty => "nothing",
            Format::Unknown => "bytes that are no known kind of code",
            Format::FatArchive if image.builds.is_empty() => "an archive without any GPU's binary",
            Format::Spirv | Format::Bitcode if triple.is_spir_aot() || names_gpu => {
                "only IR that no backend has compiled"
            }
            _ => continue,
        };
        let receiver = Receiver::Other(triple.into(), image.arch.clone());
        (empty.entry((receiver, holds)).or_default()).extend(&image.kernels);
    }
    let finding = |((receiver, holds), kernels): ((Receiver, &str), Vec<&Kernel>)| {
        let whose = match kernels.len() {
            0 => String::new(),
            _ => format!(
                ", so it gives no AOT code for {}",
                kernels_in_words(kernels.iter().copied())
            ),
        };
        let message = format!("the {receiver} image holds {holds}{whose}");
        let fix = "link with `-v`, and see that the backend runs and gets its `-device`";
        let failing = coverage.unbuildable(&kernels);
        Finding::error(Rule::NoCode, message)
            .with_fix(fix)
            .of(receiver)
            .with(Detail::Failing(failing))
    };
    empty.into_iter().map(finding).collect()
}

/// The link builds each of its targets, even one that no input was compiled for.
fn targets_without_kernels(binary: &Program, coverage: &Coverage<'_>) -> Vec<Finding> {
    if coverage.kernel_count() == 0 && binary.images.iter().any(|image| image.exports_functions) {
        return Vec::new();
    }
    let is_unfit = |receiver: &Receiver| {
        let mut kernels = coverage.kernels().peekable();
        matches!(receiver, Receiver::Gpu(ip)
            if kernels.peek().is_some() && kernels.all(|it| coverage.lack(it, *ip).is_some()))
    };
    let mut receivers = BTreeSet::new();
    for row in &coverage.rows {
        if row.stage == Stage::Ready && row.kernels.is_empty() && !is_unfit(&row.receiver) {
            receivers.insert(&row.receiver);
        }
    }
    let finding = |receiver: &Receiver| {
        let start = format!("the binary for {} holds no kernel", receiver.in_words());
        let kernels: Vec<_> = coverage.kernels().collect();
        if kernels.is_empty() {
            let message = format!(
                "{start}, and nor does any other image; if the file should have kernels, the link has dropped them"
            );
            return Finding::warning(Rule::NoCode, message)
                .with_fix(KEEP_KERNELS)
                .of(receiver);
        }
        let (fate, failing) = fate(binary, coverage, receiver, &kernels);
        let message = format!("{start}, so that device {fate}");
        Finding::error(Rule::NoCode, message)
            .with_fix(SAME_TARGETS)
            .of(receiver)
            .with(Detail::Failing(failing))
    };
    receivers.into_iter().map(finding).collect()
}

/// An image of `intel_gpu_dg1` says so, whatever ocloc was then told to build.
fn built_for_another(images: &[Image]) -> Vec<Finding> {
    let mut built = BTreeSet::new();
    for image in images {
        let gpus: BTreeSet<_> = image.builds.iter().filter_map(|build| build.ip).collect();
        if let Some(arch) = image.arch.as_ref().filter(|_| !gpus.is_empty()) {
            built.insert((arch, gpus));
        }
    }
    let finding = |(arch, gpus): (&ArchName, BTreeSet<IpVersion>)| {
        let chip = |ip: &IpVersion| ip.with_revision(0);
        let meant = gpus_named(arch.as_str())?;
        let is_built = |ip: &IpVersion| gpus.iter().any(|built| chip(built) == chip(ip));
        if meant.iter().any(is_built) {
            return None;
        }
        let [meant, built] = [in_words(meant), in_words(gpus.iter().map(|ip| ip.usual()))];
        let message =
            format!("the image for {meant} is built for {built}, so {meant} has no AOT code in it");
        let fix = "give `-device` only to `spir64_gen`, and do not mix that target with `intel_gpu_*` ones";
        let finding = Finding::error(Rule::WrongDevice, message);
        Some(finding.with_fix(fix).of(arch))
    };
    built.into_iter().filter_map(finding).collect()
}

/// An expected GPU has its own finding, and so has one with no kernel at all.
fn kernels_of_some_gpus(
    binary: &Program,
    coverage: &Coverage<'_>,
    expected: &[Wanted],
) -> Vec<Finding> {
    let linked = coverage.kernels_where(|row| row.stage != Stage::Unlinked);
    let unlinked = coverage.kernels_where(|row| row.stage == Stage::Unlinked);
    let mut gpus_without = BTreeMap::<Vec<&Kernel>, Vec<IpVersion>>::new();
    for (gpu, ready) in coverage.gpus() {
        let is_missing = |kernel: &&Kernel| {
            !ready.contains(kernel)
                && coverage.lack(kernel, gpu).is_none()
                && (linked.contains(kernel) || !unlinked.contains(kernel))
        };
        let mut missing: Vec<_> = coverage.kernels().filter(is_missing).collect();
        if !(missing.is_empty()
            || ready.is_empty()
            || expected.iter().any(|it| it.kind == WantedKind::Gpu(gpu)))
        {
            missing.sort_unstable();
            gpus_without.entry(missing).or_default().push(gpu);
        }
    }
    let finding = |(missing, gpus): (Vec<&Kernel>, Vec<IpVersion>)| {
        let (fate, failing) = fate(binary, coverage, &Receiver::Gpu(gpus[0]), &missing);
        let message = format!(
            "other kernels have AOT code for {}, but not {}; for that, the GPU {fate}",
            in_words(gpus.iter().copied()),
            kernels_in_words(missing.iter().copied())
        );
        let names = Vec::from_iter(gpus.into_iter().map(|gpu| Device::from(gpu).to_string()));
        let finding = Finding::error(Rule::KernelMissing, message)
            .with_fix(SAME_TARGETS)
            .of(names.join(","));
        finding
            .only_for(&missing)
            .warning_if(failing.is_empty())
            .with(Detail::Failing(failing))
    };
    gpus_without.into_iter().map(finding).collect()
}

/// One kernel may rightly stand in several images, when each source that instantiates it was built
/// alone. So it takes two builds in one image, other options, or all kernels, to tell.
fn built_twice(images: &[Image]) -> Vec<Finding> {
    /// The image and the options of each build of a kernel.
    type Builds<'a> = Vec<(usize, &'a str)>;
    let mut gpus = BTreeMap::<IpVersion, HashMap<_, Builds<'_>>>::new();
    let numbered = images.iter().enumerate();
    for (index, image) in numbered.filter(|(_, it)| !it.has_default_constants) {
        for (build, ip) in image.builds.iter().filter_map(|it| Some((it, it.ip?))) {
            let kernels = gpus.entry(ip.usual()).or_default();
            for kernel in image.kernels_of(build) {
                let builds = kernels.entry((kernel, &image.member)).or_default();
                builds.push((index, build.options.trim()));
            }
        }
    }
    let finding = |(gpu, kernels): (IpVersion, HashMap<_, Builds<'_>>)| {
        let pairs = || kernels.values().flat_map(|builds| builds.array_windows());
        let differing = pairs()
            .map(|[a, b]| (a.1, b.1))
            .filter(|(a, b)| a != b)
            .min();
        // The filter for another GPU may have taken the kernels that need something.
        let is_all = kernels
            .values()
            .all(|builds| builds.len() > 1 || !images[builds[0].0].needs.is_empty());
        let name = in_words([gpu]);
        let message = match differing {
            Some((one, other)) => {
                let shown = |options: &str| match options {
                    "" => "no options".to_owned(),
                    _ => in_backticks(options),
                };
                let (one, other) = (shown(one), shown(other));
                format!(
                    "{name} is built twice, with {one} and with {other}, and the runtime uses only one of them"
                )
            }
            None if pairs().any(|[a, b]| is_all || a.0 == b.0) => format!(
                "{name} is built twice, which costs size and build time; if a `-device` reached the wrong target, another GPU is not built at all"
            ),
            None => return None,
        };
        let fix = "name each GPU once, either in `-fsycl-targets=` or in `-device`";
        let finding = Finding::error(Rule::BuiltTwice, message)
            .with_fix(fix)
            .of(Device::from(gpu));
        Some(finding.warning_if(differing.is_none()))
    };
    gpus.into_iter().filter_map(finding).collect()
}
