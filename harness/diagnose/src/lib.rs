//! What is wrong with a user's build: from its commands (`audit`), and from its files (`inspect`).

pub mod audit;
pub mod inspect;
pub mod wording;
