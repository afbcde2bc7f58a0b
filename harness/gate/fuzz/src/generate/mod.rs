//! proptest strategies for `-device` values and whole builds, and a seeded stream of cases.

pub(crate) mod build;
mod community;
pub(crate) mod device;
pub(crate) mod gpus;
mod odds;
pub(crate) mod option;
mod program;
mod rows;
mod strategy;
pub(crate) mod target;
mod whole_build;

pub use build::Build;
pub use community::{CommunityBuild, community_build};
pub use device::{DeviceList, device_list};
use fwdcheck_core::{OffloadModel, Scenario};
use fwdcheck_toolchain::Toolchain;
pub use odds::Scope;
pub use program::ProgramBuild;
use proptest::strategy::{BoxedStrategy, Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
pub use strategy::build;
pub use whole_build::WholeBuild;

/// Names an endless sequence of builds. Each depends on the seed and its own index alone, so any
/// number of workers draws the same ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    pub seed: u64,
    pub scope: Scope,
    /// Both models, if none.
    pub model: Option<OffloadModel>,
}

impl Sample {
    /// The first `count` builds, as scenarios named after their seed and index.
    pub fn scenarios(self, count: u64) -> impl Iterator<Item = Scenario> {
        let builds = self.draw(build(self.scope, self.model), count);
        builds.map(|(id, build)| build.scenario(id))
    }

    /// The same in the flags of community clang.
    pub fn community_scenarios(self, count: u64) -> impl Iterator<Item = Scenario> {
        let builds = self.draw(community_build(self.scope), count);
        builds.map(|(id, build)| build.scenario(id))
    }

    pub fn whole_builds(self, count: u64) -> impl Iterator<Item = WholeBuild> {
        let builds = self.draw(whole_build::whole_build(self.scope), count);
        builds.map(|(id, steps)| WholeBuild {
            scenario: Scenario::new(id, steps),
        })
    }

    pub fn programs(self, count: u64) -> impl Iterator<Item = ProgramBuild> {
        let programs = self.draw(program::program(self.model), count);
        programs.map(|(id, mut build)| {
            build.scenario.id = id;
            build
        })
    }

    /// The first `count` values of any strategy under this seed, each with its name.
    pub(crate) fn draw<S: Strategy + 'static>(
        self,
        strategy: S,
        count: u64,
    ) -> impl Iterator<Item = (String, S::Value)> {
        let mut drawer = Drawer::of(strategy, self.seed);
        (0..count).map(move |index| (self.id(index), drawer.tree(index).current()))
    }

    pub(crate) fn id(self, index: u64) -> String {
        format!("seed-{}-case-{index}", self.seed)
    }
}

/// A build for either kind of compiler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum AnyBuild {
    Dpcpp(Build),
    Community(CommunityBuild),
}

impl AnyBuild {
    pub fn scenario(&self, id: impl Into<String>) -> Scenario {
        match self {
            Self::Dpcpp(build) => build.scenario(id),
            Self::Community(build) => build.scenario(id),
        }
    }
}

/// One worker's means to draw from a sample.
pub(crate) struct Drawer<T = AnyBuild> {
    seed: u64,
    strategy: BoxedStrategy<T>,
    runner: TestRunner,
}

impl Drawer {
    /// For the flags that `toolchain` has.
    pub fn new(sample: Sample, toolchain: &Toolchain) -> Self {
        let Sample { seed, scope, model } = sample;
        match toolchain.is_dpcpp() {
            true => Self::of(build(scope, model).prop_map(AnyBuild::Dpcpp), seed),
            false => Self::of(community_build(scope).prop_map(AnyBuild::Community), seed),
        }
    }
}

impl<T: std::fmt::Debug> Drawer<T> {
    fn of(strategy: impl Strategy<Value = T> + 'static, seed: u64) -> Self {
        let config = Config {
            failure_persistence: None,
            ..Config::default()
        };
        Self {
            seed,
            strategy: strategy.boxed(),
            runner: TestRunner::new_with_rng(config, rng(seed, 0)),
        }
    }

    pub fn tree(&mut self, index: u64) -> Box<dyn ValueTree<Value = T>> {
        *self.runner.rng() = rng(self.seed, index);
        let tree = self.strategy.new_tree(&mut self.runner);
        tree.expect("the strategy has no filter that could give up")
    }
}

fn rng(seed: u64, index: u64) -> TestRng {
    // SplitMix64, since XorShift draws alike from seeds that are alike.
    fn mix(state: u64) -> u64 {
        let z = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ (z >> 31)
    }
    let low = mix(mix(seed) ^ index);
    let state = u128::from(mix(low)) << 64 | u128::from(low);
    TestRng::from_seed(RngAlgorithm::XorShift, &state.to_le_bytes())
}
