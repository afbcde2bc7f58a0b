//! Steps in the spelling of `clang-cl` and `icx-cl`, which `--driver-mode=cl` selects.

use std::borrow::Cow;

pub use crate::flags::CL_MODE as DRIVER_MODE;
use crate::flags::{Meaning, Syntax, Token, lex};

/// Marks a translated step, because the defaults for a Windows host differ.
pub const WINDOWS_TARGET: &str = "--target=x86_64-pc-windows-msvc";

pub fn is_cl(step: &[String]) -> bool {
    Syntax::of(step) == Syntax::Cl
}

/// The step in GNU spelling. Flags of `cl` that have no part in offloading are left out.
pub fn to_gnu(step: &[String]) -> Cow<'_, [String]> {
    if !is_cl(step) {
        return Cow::Borrowed(step);
    }
    let mut gnu = vec![WINDOWS_TARGET.to_owned()];
    for token in lex(step, Syntax::Cl) {
        match token {
            Token::Input(input) => gnu.push(input.path.to_owned()),
            Token::Flag(flag) if flag.typed == DRIVER_MODE => {}
            Token::Flag(flag) if flag.meaning() == Meaning::Output => {
                gnu.extend([flag.name, flag.value()].map(str::to_owned));
            }
            Token::Flag(flag) => {
                gnu.push(flag.gnu().into_owned());
                gnu.extend(flag.separate.map(str::to_owned));
            }
        }
    }
    Cow::Owned(gnu)
}
