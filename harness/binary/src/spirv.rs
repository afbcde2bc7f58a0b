//! The kernels of a SPIR-V module.

use crate::Kernel;
use crate::error::{Result, damaged};
use crate::window::Window;

const HEADER_BYTES: u64 = 20;
const OP_ENTRY_POINT: u16 = 15;
/// The entry points stand before all functions.
const OP_FUNCTION: u16 = 54;

pub fn kernels(module: &Window) -> Result<Vec<Kernel>> {
    module.check(0, HEADER_BYTES)?;
    let mut kernels = Vec::new();
    let mut offset = HEADER_BYTES;
    while offset < module.len() {
        let len = 4 * u64::from(module.u16(offset + 2)?);
        match module.u16(offset)? {
            _ if len == 0 => return Err(damaged("a SPIR-V instruction has no length")),
            // The name follows the execution model and the function.
            OP_ENTRY_POINT => kernels.push(Kernel::new(module.part(offset, len)?.text(12)?)),
            OP_FUNCTION => break,
            _ => {}
        }
        offset += len;
    }
    Ok(kernels)
}
