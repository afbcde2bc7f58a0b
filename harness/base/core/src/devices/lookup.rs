//! What the catalogues know of an IP version.

use std::sync::LazyLock;

use crate::devices::targets::{INTEL_GPUS, IntelGpu};
use crate::devices::{Device, IpVersion, OclocRelease, Product, fold_name};

impl IpVersion {
    /// Its entry in the newest catalogue that has one.
    pub fn device(self) -> Option<&'static Device> {
        OclocRelease::ALL
            .into_iter()
            .find_map(|release| release.catalogue().by_ip(self))
    }

    /// The name to show: `pvc` or `pvc-xt-a0`.
    pub fn name(self) -> Option<&'static str> {
        self.device()?.name()
    }

    /// The version that ocloc builds for this GPU's name. For a few GPUs the driver, and with it
    /// older ocloc releases, know another: `bmg_g21` is 20.1.4 there, and 20.1.0 here.
    pub fn usual(self) -> Self {
        static OTHERWISE_KNOWN: LazyLock<Vec<(IpVersion, IpVersion)>> = LazyLock::new(|| {
            let catalogue = OclocRelease::default().catalogue();
            let both =
                |gpu: &IntelGpu| Some((gpu.ip()?, catalogue.by_name(&fold_name(gpu.name))?.ip));
            INTEL_GPUS.iter().filter_map(both).collect()
        });
        let mut pairs = OTHERWISE_KNOWN.iter();
        pairs
            .find(|pair| pair.0 == self)
            .map_or(self, |pair| pair.1)
    }

    pub fn product(self) -> Option<Product> {
        Some(self.device()?.product)
    }
}
