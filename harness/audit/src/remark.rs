//! What a log says besides its commands.

use fwdcheck_advice::Advice;

use crate::Place;
use crate::build::CommandId;

#[derive(Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub place: Place,
    /// The latest command of the same log that has a part in offloading, which it is taken to be about.
    pub after: Option<CommandId>,
}

#[derive(Debug)]
pub enum RemarkKind {
    /// A tool's error or warning, and what it means.
    Message(Advice),
    /// The arguments of ocloc, as it echoes them after "Command was:".
    OclocCall(Vec<String>),
    /// It has `-fsycl` and a file, and is not read as a command, for this reason.
    Unread(&'static str),
    /// It names `-fsycl`, and is no command.
    Mention,
}
