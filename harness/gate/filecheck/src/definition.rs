//! Variables that the command line defines.

use crate::numeric::Block;
use crate::problem::{Result, syntax};
use crate::variables::{Declarations, Name, Values};

impl<'a> Values<'a> {
    /// Applies what follows a `-D`.
    pub(crate) fn define(
        &mut self,
        definition: &'a str,
        declarations: &mut Declarations<'a>,
    ) -> Result<()> {
        let Some((target, value)) = definition.split_once('=') else {
            return syntax("`=` is missing");
        };
        if let Some(target) = target.strip_prefix('#') {
            let block = Block::parse_definition(target.as_bytes(), value.as_bytes(), declarations)?;
            let (Some(name), Some(expression)) = (block.defines, block.expression) else {
                return syntax("the value is missing");
            };
            self.set_number(name, Some(expression.evaluate(self)?));
        } else {
            let name = Name::assignable(target.as_bytes())?;
            declarations.define_string(name)?;
            // Of two definitions, the first counts.
            if self.string(name).is_err() {
                self.set_string(name, value.as_bytes());
            }
        }
        Ok(())
    }
}
