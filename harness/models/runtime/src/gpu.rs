//! The GPUs that the driver has, read from `data/`.

use std::fmt;
use std::sync::LazyLock;

use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::devices::targets::IntelGpu;
use fwdcheck_core::program::{Aspect, Build, Format, Image};

/// The release of the GPU driver that every answer holds for.
pub const DRIVER_VERSION: &str = "26.27";

/// One chip, in the stepping that is sold.
#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    /// ocloc's.
    pub name: &'static str,
    /// The name on the box.
    pub card: &'static str,
    pub ip: IpVersion,
    /// What follows `intel_gpu_` in its target.
    pub arch: &'static str,
    products: Vec<&'static str>,
    also_runs: Vec<IpVersion>,
    sub_group_sizes: Vec<u32>,
    lacks: Vec<Aspect>,
}

/// Why a GPU could not run a kernel even if it had code for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lack {
    Aspect(Aspect),
    SubGroupSize(u32),
}

impl Gpu {
    /// From old to new.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
            let rows = include_str!("../data/driver-26.27.txt").lines();
            rows.filter(|it| !it.starts_with('#'))
                .map(Gpu::parse)
                .collect()
        });
        &ALL
    }

    /// Panics on a malformed row: the data is compiled in, and the tests read all of it.
    fn parse(row: &'static str) -> Self {
        let list = |field: &'static str| field.split(',').filter(|it| *it != "-");
        let version = |text: &str| text.parse().expect("an IP version");
        let (columns, card) = row.split_once(" : ").expect("a name on the box");
        let [name, ip, arch, products, also_runs, sizes, lacks] =
            Vec::from_iter(columns.split_whitespace())[..]
        else {
            panic!("malformed row in the table of GPUs: {row}")
        };
        Self {
            name,
            card,
            ip: version(ip),
            arch,
            products: list(products).collect(),
            also_runs: list(also_runs).map(version).collect(),
            sub_group_sizes: list(sizes).map(|it| it.parse().expect("a size")).collect(),
            lacks: list(lacks)
                .map(|it| Aspect::named(it).expect("an aspect"))
                .collect(),
        }
    }

    /// The GPU that code of this version is built for. Nothing for a stepping that is not sold.
    pub fn built_as(ip: IpVersion) -> Option<&'static Self> {
        Self::of_chip(ip).filter(|it| it.runs(ip))
    }

    /// The stepping that is sold of this chip.
    pub fn of_chip(ip: IpVersion) -> Option<&'static Self> {
        Self::all().iter().find(|it| it.is_chip(ip))
    }

    /// The only GPUs for which a compiler has a default register mode.
    pub fn is_pvc(&self) -> bool {
        self.name.starts_with("pvc")
    }

    pub fn is_chip(&self, ip: IpVersion) -> bool {
        self.ip.is_same_chip(ip)
    }

    /// Whether the run time keeps an image with this `compile_target`. Upstream's also knows families, such as `bmg`.
    pub(crate) fn takes_images_for(&self, arch: &str) -> bool {
        arch == self.arch
            || IntelGpu::named(arch).is_some_and(|it| it.name == self.arch)
            || (["dg2", "mtl", "bmg", "ptl"].contains(&arch) && self.products.contains(&arch))
    }

    fn runs(&self, ip: IpVersion) -> bool {
        self.ip == ip || self.also_runs.contains(&ip)
    }

    /// The binary that the driver takes of `image`. In a fat archive it goes by the members' names.
    pub(crate) fn build_in<'a>(&self, image: &'a Image) -> Option<&'a Build> {
        let mut usable = image
            .builds
            .iter()
            .filter(|it| it.ip.is_some_and(|ip| self.runs(ip)));
        if image.format != Format::FatArchive {
            return usable.next();
        }
        let rank = |build: &'a Build| match (build.product.as_deref(), build.ip?) {
            (Some(product), _) => Some((
                2 + self.products.iter().position(|it| *it == product)?,
                build,
            )),
            (None, ip) => self
                .is_chip(ip)
                .then_some((usize::from(ip != self.ip), build)),
        };
        usable
            .filter_map(rank)
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, build)| build)
    }

    /// The first thing that `image` needs and it does not have.
    pub fn lack(&self, image: &Image) -> Option<Lack> {
        let aspect = image
            .needs
            .aspects
            .iter()
            .find(|it| self.lacks.contains(it));
        // An ESIMD kernel asks for sub-groups of 1. The link marks its image, which exempts it.
        let is_exempt = |size| size == 1 && (image.properties.is_esimd || !image.linked);
        let size = (image.needs.sub_group_size)
            .filter(|it| !is_exempt(*it) && !self.sub_group_sizes.contains(it));
        aspect
            .copied()
            .map(Lack::Aspect)
            .or(size.map(Lack::SubGroupSize))
    }
}

/// `A770 (acm-g10)`.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.card, self.name)
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Aspect(aspect) => aspect.fmt(f),
            Self::SubGroupSize(size) => write!(f, "sub-groups of {size}"),
        }
    }
}
