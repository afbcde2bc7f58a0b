//! Choosing cases by id.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// An id's file, and the rows of its matrix.
pub(crate) fn split_id(id: &str) -> (&str, Option<&str>) {
    id.rsplit_once('@')
        .map_or((id, None), |(file, rows)| (file, Some(rows)))
}

/// Part `index` of `count`, from 1. A case's part follows from its id alone, so that adding cases
/// moves no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub fn index(self) -> u32 {
        self.index
    }

    pub fn count(self) -> u32 {
        self.count
    }

    pub fn contains(self, id: &str) -> bool {
        let [a, b, c, d, ..] = *blake3::hash(id.as_bytes()).as_bytes();
        u32::from_le_bytes([a, b, c, d]) % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/');
        let numbers = numbers.and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("a shard is K/N, with K from 1 to N".to_owned()),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Part of an id, or a regular expression that matches part of it, as with lit's `--filter`.
#[derive(Clone, Debug)]
pub struct Filter(Regex);

impl Filter {
    pub fn matches(&self, id: &str) -> bool {
        id.contains(self.0.as_str()) || self.0.is_match(id)
    }
}

impl FromStr for Filter {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        Regex::new(text).map(Self)
    }
}
