//! Real SYCL programs, built by a real compiler and ocloc, and run. No other program is ever run on a device.

mod cpu;
mod gpu_driver;
mod probes;
mod program;

pub use cpu::{CPU_INSTALL_HINT, CpuDevice, lacks_device};
pub use gpu_driver::{GpuDriver, GpuDriverError, Launched};
pub use probes::{KernelKind, Probe, Probes};
pub use program::{Executable, OwnProgram, Sources};
