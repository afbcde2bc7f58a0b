//! What a SPIR-V module declares before its functions.

use fwdcheck_core::program::Kernel;

use crate::error::{Result, damaged};
use crate::window::Window;

const HEADER_BYTES: u64 = 20;
const OP_EXTENSION: u16 = 10;
const OP_EXT_INST_IMPORT: u16 = 11;
const OP_ENTRY_POINT: u16 = 15;
const OP_FUNCTION: u16 = 54;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpirvModule {
    pub kernels: Vec<Kernel>,
    /// Its version, and the extensions and instruction sets that it uses, such as that of debug
    /// information: `spirv=1.4`, `uses=OpenCL.std`. Sorted.
    pub declarations: Vec<String>,
}

pub fn read(bytes: &Window) -> Result<SpirvModule> {
    bytes.check(0, HEADER_BYTES)?;
    let [_, minor, major, _] = bytes.array(4)?;
    let (mut kernels, mut declarations) = (Vec::new(), vec![format!("spirv={major}.{minor}")]);
    let mut offset = HEADER_BYTES;
    while offset < bytes.len() {
        let len = 4 * u64::from(bytes.u16(offset + 2)?);
        let text_at = |start| bytes.part(offset, len)?.text(start);
        match bytes.u16(offset)? {
            _ if len == 0 => return Err(damaged("a SPIR-V instruction has no length")),
            OP_EXTENSION => declarations.push(format!("uses={}", text_at(4)?)),
            OP_EXT_INST_IMPORT => declarations.push(format!("uses={}", text_at(8)?)),
            // The name follows the execution model and the function.
            OP_ENTRY_POINT => kernels.push(Kernel::new(text_at(12)?)),
            OP_FUNCTION => break,
            _ => {}
        }
        offset += len;
    }
    declarations.sort_unstable();
    Ok(SpirvModule {
        kernels,
        declarations,
    })
}
