//! The kernels of an LLVM bitcode module, from the records that declare its functions.
//!
//! Bitcode is a stream of bits in nested blocks. Each block gives its length, so all but the module's
//! own records and the table of names are skipped.

use fwdcheck_core::program::Kernel;

use crate::error::{Result, damaged};
use crate::window::Window;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;

const MODULE_BLOCK: u64 = 8;
const NAMES_BLOCK: u64 = 23;
const VARIABLE_RECORD: u64 = 7;
const FUNCTION_RECORD: u64 = 8;
/// The calling conventions `ptx_kernel`, `spir_kernel` and `amdgpu_kernel`.
const KERNEL_CONVENTIONS: [u64; 3] = [71, 76, 91];
/// A record's code, and as many of its values as are of interest.
const VALUES_KEPT: usize = 6;

#[derive(Default)]
pub struct Module {
    pub kernels: Vec<Kernel>,
    /// It is host code, with the new model's images in one of its variables.
    pub embeds_device_code: bool,
}

pub fn read(file: &Window) -> Result<Module> {
    let mut bits = Bits { file, position: 32 };
    let (mut globals, mut names) = (Vec::new(), None);
    // What follows the last block is padding.
    while bits.position / 8 + 8 <= file.len() && bits.fixed(2)? == ENTER_BLOCK {
        let (id, mut block) = bits.enter_block()?;
        match id {
            MODULE_BLOCK => globals = block.records()?,
            NAMES_BLOCK => names = block.records()?.into_iter().find_map(|it| it.blob),
            _ => {}
        }
    }
    let names = names.ok_or_else(|| damaged("bitcode has no table of names"))?;
    let mut module = Module::default();
    for global in globals {
        match global.values[..] {
            [FUNCTION_RECORD, name, len, _type, convention, 0]
                if KERNEL_CONVENTIONS.contains(&convention) =>
            {
                module.kernels.push(Kernel::new(names.bytes(name, len)?));
            }
            [VARIABLE_RECORD, name, len, ..] => {
                module.embeds_device_code |=
                    names.bytes(name, len.min(20))? == b"llvm.embedded.object";
            }
            _ => {}
        }
    }
    Ok(module)
}

struct Bits<'a> {
    file: &'a Window,
    position: u64,
}

impl<'a> Bits<'a> {
    fn fixed(&mut self, width: u64) -> Result<u64> {
        if width > 32 {
            return Err(damaged("a bitcode field is too wide"));
        }
        let mut bytes = [0; 8];
        let len = (self.position % 8 + width).div_ceil(8) as usize;
        self.file.read_into(self.position / 8, &mut bytes[..len])?;
        let value = u64::from_le_bytes(bytes) >> (self.position % 8);
        self.position += width;
        Ok(value & ((1 << width) - 1))
    }

    /// Chunks of `width` bits, the highest of which says that another follows.
    fn variable(&mut self, width: u64) -> Result<u64> {
        if width < 2 {
            return self.fixed(width);
        }
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            let goes_on = 1 << (width - 1);
            value |= (chunk & !goes_on) << shift;
            if chunk & goes_on == 0 {
                return Ok(value);
            }
        }
        Err(damaged("a bitcode number is too long"))
    }

    /// The next `len` bytes, which start and end at a whole word.
    fn take_aligned(&mut self, len: u64) -> Result<Window> {
        let start = self.position.next_multiple_of(32) / 8;
        let bytes = self.file.part(start, len)?;
        self.position = (start + len).next_multiple_of(4) * 8;
        Ok(bytes)
    }

    /// The id and the inside of a block. This reader goes on after it.
    fn enter_block(&mut self) -> Result<(u64, Block<'a>)> {
        let (id, width) = (self.variable(8)?, self.variable(4)?);
        let words = self.take_aligned(4)?.u32(0)?;
        let bits = Bits { ..*self };
        self.take_aligned(4 * u64::from(words))?;
        Ok((id, Block { bits, width }))
    }
}

struct Block<'a> {
    bits: Bits<'a>,
    /// Of the number that starts each item.
    width: u64,
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    /// Of the next field.
    Array,
    Blob,
}

#[derive(Default)]
struct Record {
    values: Vec<u64>,
    blob: Option<Window>,
}

impl Block<'_> {
    fn records(&mut self) -> Result<Vec<Record>> {
        const PLAIN: [Field; 3] = [Field::Variable(6), Field::Array, Field::Variable(6)];
        let (mut abbreviations, mut records) = (Vec::<Vec<Field>>::new(), Vec::new());
        loop {
            match self.bits.fixed(self.width)? {
                END_BLOCK => return Ok(records),
                ENTER_BLOCK => _ = self.bits.enter_block()?,
                DEFINE_ABBREVIATION => abbreviations.push(self.abbreviation()?),
                PLAIN_RECORD => records.push(self.record(&PLAIN)?),
                id => match abbreviations.get(id as usize - 4) {
                    Some(fields) => records.push(self.record(fields)?),
                    None => return Err(damaged("a bitcode record has no abbreviation")),
                },
            }
        }
    }

    fn abbreviation(&mut self) -> Result<Vec<Field>> {
        let bits = &mut self.bits;
        let count = bits.variable(5)?;
        let field = |_| {
            if bits.fixed(1)? == 1 {
                return Ok(Field::Literal(bits.variable(8)?));
            }
            match bits.fixed(3)? {
                1 => Ok(Field::Fixed(bits.variable(5)?)),
                2 => Ok(Field::Variable(bits.variable(5)?)),
                3 => Ok(Field::Array),
                4 => Ok(Field::Fixed(6)),
                5 => Ok(Field::Blob),
                _ => Err(damaged("a bitcode field has no known encoding")),
            }
        };
        (0..count).map(field).collect()
    }

    fn record(&mut self, fields: &[Field]) -> Result<Record> {
        let mut record = Record::default();
        let mut fields = fields.iter().copied();
        while let Some(field) = fields.next() {
            let (count, field) = match field {
                Field::Array => (self.bits.variable(6)?, fields.next().unwrap_or(field)),
                Field::Blob => {
                    let len = self.bits.variable(6)?;
                    record.blob = Some(self.bits.take_aligned(len)?);
                    continue;
                }
                _ => (1, field),
            };
            for _ in 0..count {
                let value = match field {
                    Field::Literal(value) => self.bits.fixed(0).map(|_| value)?,
                    Field::Fixed(width) => self.bits.fixed(width)?,
                    Field::Variable(width) => self.bits.variable(width)?,
                    _ => return Err(damaged("a bitcode array has no kind of item")),
                };
                if record.values.len() < VALUES_KEPT {
                    record.values.push(value);
                }
            }
        }
        Ok(record)
    }
}
