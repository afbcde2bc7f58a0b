//! The device code of a program. A model's trace, a real build and a file all become one.

mod aspect;
mod image;
mod kernel;

use foldhash::{HashMap, HashMapExt};

pub use self::aspect::Aspect;
pub use self::image::{
    ArchName, Build, Contents, Format, Image, Ir, Making, Needs, Properties, Property, Resources,
    Target,
};
pub use self::kernel::Kernel;

/// A program, a library, an object or a static archive. Where it comes from flags, one kernel stands for all those of a source, and has its name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// In the order in which they are registered with the run time.
    pub images: Vec<Image>,
    /// Kernels that went into it, and are in no image. Only its flags tell.
    pub lost: Vec<Kernel>,
    /// GPU binaries in its data that are no image of SYCL's. It loads them itself, if at all.
    pub other_binaries: Vec<Image>,
    /// Why it does not build, in the words of the tools.
    pub failures: Vec<String>,
    /// The banners of the SYCL-capable compilers that built its parts. Windows files record none.
    pub compilers: Vec<String>,
    /// The SYCL run-time library that it needs: `libsycl.so.8`.
    pub runtime: Option<String>,
}

/// Kernels that have the same kinds of image in the same order, and so fare alike everywhere.
#[derive(Clone, Debug)]
pub struct KernelGroup<'a> {
    /// At least one.
    pub kernels: Vec<&'a Kernel>,
    /// Those of the first kernel.
    pub images: Vec<&'a Image>,
}

impl Program {
    /// The run-time library of community clang.
    pub const COMMUNITY_RUNTIME: &str = "LLVMSYCL";

    pub fn of(images: Vec<Image>) -> Self {
        Self {
            images,
            ..Self::default()
        }
    }

    pub fn builds(&self) -> bool {
        self.failures.is_empty()
    }

    pub fn has_kernels(&self) -> bool {
        self.images.iter().any(|it| !it.kernels.is_empty())
    }

    /// Whether it comes from flags, so that its kernels stand for sources.
    pub fn is_of_flags(&self) -> bool {
        !self.lost.is_empty() || self.images.iter().any(|it| it.making.is_some())
    }

    /// Notes as lost those of `meant` that no image lists.
    pub fn expect(&mut self, meant: impl Iterator<Item = Kernel>) {
        let listed = foldhash::HashSet::from_iter(self.images.iter().flat_map(|it| &it.kernels));
        self.lost.extend(meant.filter(|it| !listed.contains(it)));
        self.lost.sort_unstable();
        self.lost.dedup();
    }

    /// Leaves out what a file does not record, so that it can be held against one.
    pub fn as_in_file(mut self) -> Self {
        for image in &mut self.images {
            image.making = None;
            for build in &mut image.builds {
                (build.internal_options, build.settings) = Default::default();
            }
        }
        self
    }

    /// In the order of their first kernels. A library's thousands of kernels fall into a few groups.
    pub fn kernel_groups(&self) -> Vec<KernelGroup<'_>> {
        // One source makes one kernel.
        if let Some([only]) = self.images.first().map(|it| &it.kernels[..])
            && self.lost.is_empty()
            && self
                .images
                .iter()
                .all(|it| it.kernels == std::slice::from_ref(only))
        {
            return vec![KernelGroup {
                kernels: vec![only],
                images: self.images.iter().collect(),
            }];
        }
        let count = self.images.len();
        let (mut each, mut places) = (
            Vec::<KernelGroup>::with_capacity(count),
            HashMap::with_capacity(count),
        );
        for image in &self.images {
            for kernel in &image.kernels {
                let place = *places.entry(kernel).or_insert(each.len());
                if place == each.len() {
                    each.push(KernelGroup {
                        kernels: vec![kernel],
                        images: Vec::new(),
                    });
                }
                each[place].images.push(image);
            }
        }
        each.extend(self.lost.iter().map(|it| KernelGroup {
            kernels: vec![it],
            images: Vec::new(),
        }));
        if each.len() < 2 {
            return each;
        }
        let (mut kinds, mut kind_of) = (HashMap::default(), HashMap::with_capacity(count));
        for image in &self.images {
            let next = kinds.len();
            kind_of.insert(
                std::ptr::from_ref(image),
                *kinds.entry(kind(image)).or_insert(next),
            );
        }
        let (mut groups, mut places) = (Vec::<KernelGroup>::new(), HashMap::default());
        for one in each {
            let kernel = one.kernels[0];
            let builds = one.images.iter().flat_map(|it| &it.builds);
            let lacking: Vec<_> = builds
                .enumerate()
                .filter(|(_, it)| !it.has_code_for(kernel))
                .map(|(at, _)| at)
                .collect();
            let kinds = Vec::from_iter(
                one.images
                    .iter()
                    .map(|it| kind_of[&std::ptr::from_ref(*it)]),
            );
            let place = *places.entry((kinds, lacking)).or_insert(groups.len());
            match groups.get_mut(place) {
                Some(group) => group.kernels.push(kernel),
                None => groups.push(one),
            }
        }
        groups
    }
}

/// All of an image that decides what becomes of a kernel in it.
fn kind(image: &Image) -> impl std::hash::Hash + Eq {
    let builds = image.builds.iter().map(|it| {
        (
            it.ip,
            &it.options,
            &it.product,
            &it.internal_options,
            &it.settings,
        )
    });
    (
        (
            &image.target,
            image.format,
            &image.arch,
            &image.needs,
            image.properties,
        ),
        (
            &image.compile_options,
            &image.link_options,
            image.ir.as_ref().map(|it| &it.options),
        ),
        (
            image.linked,
            image.is_unregistered,
            image.has_default_constants,
            &image.making,
        ),
        Vec::from_iter(builds),
    )
}
