//! Builds in the flags of community clang.

use fwdcheck_core::flags::AotBackend;
use fwdcheck_core::{Scenario, Step};
use proptest::collection::vec;
use proptest::strategy::Strategy;

use super::odds::{Odds, Scope, one_in, weighted};

type Words = &'static [&'static str];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommunityBuild {
    /// The files of each step.
    layout: &'static [Words],
    triple: &'static str,
    arches: Words,
    has_a_flag_per_arch: bool,
    options: Vec<(Route, Words)>,
    flags: Vec<(Words, bool)>,
}

/// How an argument gets to `clang-sycl-linker`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Route {
    /// A flag that takes it as it is.
    Direct(&'static str),
    /// A flag that takes it after `-Wl,`.
    Listed(&'static str),
    /// `-Xarch_` with the name of the device.
    OwnArch,
}

const LAYOUTS: Odds<&[Words]> = Odds {
    core: &[
        (10, &[&["a.cpp"]]),
        (4, &[&["-c", "a.cpp", "-o", "a.o"], &["a.o"]]),
        (2, &[&["-c", "b.cpp", "-o", "b.o"], &["a.cpp", "b.o"]]),
    ],
    rest: &[
        (2, &[&["a.cpp", "b.cpp"]]),
        (2, &[&["-shared", "-fPIC", "a.cpp", "-o", "liba.so"]]),
        (
            1,
            &[
                &["-c", "b.cpp", "-o", "b.o"],
                &["ar", "rcs", "libb.a", "b.o"],
                &["a.cpp", "libb.a"],
            ],
        ),
    ],
};

const TRIPLES: &[(u32, &str)] = &[(3, "spirv64-unknown-unknown"), (1, "spirv64")];

const CPU: &str = "graniterapids";

const ARCHES: Odds<Words> = Odds {
    core: &[
        (14, &["bmg_g21"]),
        (2, &["bmg_g21", "pvc"]),
        (2, &[CPU]),
        (2, &["bmg_g21", CPU]),
    ],
    rest: &[(1, &[]), (1, &["dg1"]), (1, &["lnl_m", "bmg_g21"])],
};

const ROUTES: Odds<Route> = Odds {
    core: &[
        (10, Route::Direct("-Xoffload-linker")),
        (2, Route::Direct("-Xoffload-linker-spirv64-unknown-unknown")),
        (2, Route::Listed("-Xoffload-compiler")),
        (2, Route::Listed("-Xarch_device")),
        (2, Route::OwnArch),
    ],
    rest: &[
        (1, Route::Direct("-Xoffload-linker-spirv64")),
        (1, Route::Direct("-Xoffload-linker-nvptx64")),
        (1, Route::Listed("-Xarch_spirv64")),
    ],
};

/// `#` stands for the option's number. One without a dash is for the CPU.
const OPTIONS: Odds<Words> = Odds {
    core: &[
        (8, &["-q"]),
        (8, &["-options", "-DM#"]),
        (3, &["-options", "-DM# -DN#"]),
        (2, &["-internal_options", "-DM#"]),
        (2, &["-exclude_ir"]),
        (3, &["DM#"]),
    ],
    rest: &[
        (1, &["-options", "-DM#=1,2"]),
        (1, &["-options", "-DM#=a:b=c"]),
        (1, &["march=avx2"]),
    ],
};

const FLAGS: Odds<Words> = Odds {
    core: &[(4, &["-g"]), (4, &["-O0"]), (2, &["-O2"]), (1, &["-g0"])],
    rest: &[
        (1, &["-gline-tables-only"]),
        (1, &["-Xarch_device", "-g"]),
        (1, &["-Xarch_host", "-g"]),
        (1, &["--offload-compress"]),
    ],
};

pub fn community_build(scope: Scope) -> impl Strategy<Value = CommunityBuild> {
    let options = vec((ROUTES.strategy(scope), OPTIONS.strategy(scope)), 0..3);
    let flags = vec((FLAGS.strategy(scope), one_in(4)), 0..2);
    (
        LAYOUTS.strategy(scope),
        weighted(TRIPLES),
        ARCHES.strategy(scope),
        one_in(3),
        options,
        flags,
    )
        .prop_map(
            |(layout, triple, arches, has_a_flag_per_arch, options, flags)| CommunityBuild {
                layout,
                triple,
                arches,
                has_a_flag_per_arch,
                options,
                flags,
            },
        )
}

impl CommunityBuild {
    pub fn scenario(&self, id: impl Into<String>) -> Scenario {
        Scenario::new(id, self.layout.iter().map(|files| self.step(files)))
    }

    fn step(&self, files: Words) -> Step {
        if files[0] == "ar" {
            return files.iter().copied().collect();
        }
        let links = files[0] != "-c";
        let mut step = vec!["-fsycl".to_owned()];
        step.push(format!("--offload-targets={}", self.triple));
        let per_flag = if self.has_a_flag_per_arch {
            1
        } else {
            usize::MAX
        };
        for arches in self.arches.chunks(per_flag) {
            step.push(format!("--offload-arch={}", arches.join(",")));
        }
        for (words, is_for_link_only) in &self.flags {
            if links || !is_for_link_only {
                step.extend(words.iter().map(|it| (*it).to_owned()));
            }
        }
        for (number, (route, words)) in (1..).zip(self.options.iter().filter(|_| links)) {
            self.push_option(*route, words, number, &mut step);
        }
        step.extend(files.iter().map(|it| (*it).to_owned()));
        step.into()
    }

    fn push_option(&self, route: Route, words: Words, number: usize, step: &mut Vec<String>) {
        let gpu = self.arches.first().copied().filter(|it| *it != CPU);
        let (backend, dash, arch) = match words[0].starts_with('-') {
            true => (AotBackend::Ocloc, "", gpu.unwrap_or("bmg_g21")),
            false => (AotBackend::OpenclAot, "-", CPU),
        };
        let numbered = words.iter().map(|it| it.replace('#', &number.to_string()));
        let args = numbered.map(|it| [backend.option(), dash, &it].concat());
        let flag = match route {
            Route::Direct(flag) => return step.extend(args.flat_map(|arg| [flag.to_owned(), arg])),
            // `-Wl,` would cut the value.
            _ if words.concat().contains(',') => {
                return self.push_option(ROUTES.core[0].1, words, number, step);
            }
            Route::Listed(flag) => flag.to_owned(),
            Route::OwnArch => format!("-Xarch_{arch}"),
        };
        step.extend([flag, format!("-Wl,{}", Vec::from_iter(args).join(","))]);
    }
}
