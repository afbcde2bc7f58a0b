//! The flags that `run` and `triage` share.

use std::path::PathBuf;

use fwdcheck_runner::{Builds, Shard};
use fwdcheck_toolchain::real::running::GpuDriver;

#[derive(clap::Args)]
pub struct GateArgs {
    /// Only part K of N; a case's part follows from its id alone
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,

    /// On a real compiler, really build every case, and not just enough to take each path
    #[arg(long)]
    build_all: bool,

    /// Also run the cases' programs on this real GPU driver, for each GPU that they name; it needs no GPU
    #[arg(long, value_name = "DIR")]
    gpu_driver: Option<PathBuf>,
}

impl GateArgs {
    pub fn builds(&self) -> Builds {
        if self.build_all {
            Builds::All
        } else {
            Builds::EachPath
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.shard.is_none_or(|shard| shard.contains(id))
    }

    pub fn gpu_driver(&self) -> anyhow::Result<Option<GpuDriver>> {
        let driver = self.gpu_driver.as_ref().map(|it| GpuDriver::open(it, None));
        Ok(driver.transpose()?)
    }

    pub fn repeat_flags(&self) -> Option<String> {
        let folder = self.gpu_driver.as_ref()?;
        Some(format!("--gpu-driver={}", folder.display()))
    }
}
