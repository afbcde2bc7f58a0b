//! Finding and reading test files, and knowing where their snapshots live.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use fwdcheck_system::input::{self, InputError};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::case::CaseFile;
use crate::foreign::LitTest;
use crate::selection::split_id;
use crate::{EmbeddedSuite, Error};

const CASES: &str = "cases";
const SNAPSHOTS: &str = "snapshots";
const LIT_EXTENSIONS: [&str; 4] = ["c", "cpp", "cc", "cxx"];

/// How files are read.
#[derive(Clone, Debug, Default)]
pub struct SuiteOptions {
    /// Holds a folder of snapshots for each toolchain, in place of the one beside the cases.
    pub snapshots: Option<PathBuf>,
    /// Read `.test` files as foreign lit tests too.
    pub all_foreign: bool,
    /// Features that hold besides the toolchain's own.
    pub features: Vec<String>,
    /// The ids that a baseline has. Outside a `cases` folder, they tell where ids start.
    pub listed: Vec<String>,
}

pub struct Suite {
    pub(crate) files: Vec<TestFile>,
    pub(crate) homes: Vec<Home>,
    pub(crate) embedded: Option<EmbeddedSuite>,
    pub(crate) features: Vec<String>,
}

/// Where the snapshots of some files live.
#[derive(Debug)]
pub(crate) struct Home {
    /// None for the embedded ones.
    pub snapshots: Option<PathBuf>,
    /// All of its cases were read, so a snapshot that none of them has is stale.
    pub is_complete: bool,
    /// The user chose the folder of the snapshots.
    pub is_named: bool,
    pub scopes: Vec<Scope>,
}

/// A path that was given, as a part of the ids.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Scope {
    pub given: PathBuf,
    /// What the ids of its files start with.
    start: PathBuf,
}

impl Scope {
    pub fn holds(&self, file_id: &str) -> bool {
        Path::new(file_id).starts_with(&self.start)
    }
}

pub(crate) struct TestFile {
    pub id: String,
    pub path: PathBuf,
    /// The folder that its id starts from.
    pub root: PathBuf,
    pub home: usize,
    pub content: Content,
}

pub(crate) enum Content {
    Own(Box<CaseFile>),
    Foreign(Box<LitTest>),
    Unreadable(InputError),
}

impl Content {
    /// Whether its cases are unknown.
    pub fn is_broken(&self) -> bool {
        match self {
            Self::Own(own) => !own.mistakes.is_empty(),
            Self::Foreign(_) => false,
            Self::Unreadable(_) => true,
        }
    }
}

/// One expansion of one file.
#[derive(Clone, Debug)]
pub struct Case {
    pub id: String,
    pub(crate) file: usize,
    pub(crate) index: usize,
}

impl Suite {
    /// Reads the files at `paths`, and those in folders among them.
    pub fn open(paths: &[PathBuf], options: &SuiteOptions) -> Result<Self, Error> {
        let mut homes: Vec<Home> = Vec::new();
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for given in paths {
            let absolute = absolute(given)?;
            let start = start_of_ids(&absolute, &options.listed);
            let walk = WalkDir::new(given).follow_links(true).sort_by_file_name();
            let walk = walk.into_iter();
            for entry in walk.filter_entry(|entry| entry.depth() == 0 || may_hold_tests(entry)) {
                let entry = match entry {
                    // A link that leads nowhere, such as an editor's lock.
                    Err(error) if error.depth() > 0 && error.path().is_some_and(is_stray_link) => {
                        continue;
                    }
                    entry => entry.map_err(io::Error::from)?,
                };
                let (is_named, path) = (entry.depth() == 0, entry.path());
                if entry.file_type().is_dir() || !(is_named || is_test(path)) {
                    continue;
                }
                let place = Place::of(given, &absolute, start, path);
                if !seen.insert(place.root.join(&place.relative)) {
                    continue;
                }
                let snapshots = options.snapshots.clone().or(Some(place.snapshots.clone()));
                let home = homes.iter().position(|home| home.snapshots == snapshots);
                let home = home.unwrap_or_else(|| {
                    homes.push(Home {
                        snapshots,
                        is_complete: false,
                        is_named: options.snapshots.is_some(),
                        scopes: Vec::new(),
                    });
                    homes.len() - 1
                });
                homes[home].is_complete |= place.root.starts_with(&absolute);
                let start = absolute.strip_prefix(&place.root).unwrap_or(Path::new(""));
                let scope = Scope {
                    given: given.clone(),
                    start: match is_named && is_own(path) && !options.all_foreign {
                        true => start.with_extension(""),
                        false => start.to_owned(),
                    },
                };
                if !homes[home].scopes.contains(&scope) {
                    homes[home].scopes.push(scope);
                }
                found.push((entry.into_path(), place, home, is_named));
            }
        }
        let read = |(path, place, home, is_named): (PathBuf, Place, usize, bool)| {
            let is_own = is_own(&path) && !options.all_foreign;
            let content = match input::read_text(&path) {
                Ok(text) if is_own => {
                    Content::Own(CaseFile::parse(&text, &options.features).into())
                }
                // A folder of tests may hold sources that are none.
                Ok(text) if !is_named && !text.contains("RUN") => return None,
                Ok(text) => Content::Foreign(LitTest::parse(text).into()),
                Err(error) => Content::Unreadable(error),
            };
            let id = match is_own {
                true => place.relative.with_extension(""),
                false => place.relative,
            };
            Some(TestFile {
                id: id.to_string_lossy().replace('\\', "/"),
                path,
                root: place.root,
                home,
                content,
            })
        };
        let files: Vec<_> = found.into_par_iter().filter_map(read).collect();
        let mut ids = HashMap::new();
        for file in &files {
            if let Some(first) = ids.insert(&file.id, &file.path) {
                return Err(Error::SameId(first.clone(), file.path.clone()));
            }
        }
        Ok(Self {
            files,
            homes,
            embedded: None,
            features: options.features.clone(),
        })
    }

    pub fn embedded(embedded: EmbeddedSuite, options: &SuiteOptions) -> Self {
        let mut paths: Vec<_> = embedded.cases().collect();
        // As a walk of the folders has them.
        paths.sort_by_key(|path| Path::new(*path));
        let read = |path: &str| TestFile {
            id: path[CASES.len() + 1..path.len() - ".test".len()].to_owned(),
            path: path.into(),
            root: CASES.into(),
            home: 0,
            content: Content::Own(
                CaseFile::parse(embedded.text(path).unwrap_or_default(), &options.features).into(),
            ),
        };
        Self {
            files: paths.into_par_iter().map(read).collect(),
            homes: vec![Home {
                snapshots: options.snapshots.clone(),
                is_complete: true,
                is_named: options.snapshots.is_some(),
                scopes: vec![Scope {
                    given: CASES.into(),
                    start: PathBuf::new(),
                }],
            }],
            embedded: Some(embedded),
            features: options.features.clone(),
        }
    }

    /// Every case, in the order of the paths and of each matrix.
    pub fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for (file, TestFile { id, content, .. }) in self.files.iter().enumerate() {
            let case = |index, id| Case { id, file, index };
            match content {
                Content::Own(own) => cases.extend((0..own.size()).map(|n| case(n, own.id(id, n)))),
                Content::Foreign(_) | Content::Unreadable(_) => cases.push(case(0, id.clone())),
            }
        }
        cases
    }

    /// Whether a case is more than a plain lit test, and so has command lines to store.
    pub fn has_own_cases(&self) -> bool {
        (self.files.iter()).any(|file| matches!(file.content, Content::Own(_)))
    }

    /// Whether it is the suite that the program carries.
    pub fn is_embedded(&self) -> bool {
        self.embedded.is_some()
    }

    /// Whether it is `cases/` of the current folder, and nothing else.
    pub(crate) fn is_of_current_folder(&self) -> bool {
        let own = std::path::absolute(CASES).unwrap_or_default();
        self.files.iter().all(|file| file.root == own)
    }

    /// The path of a file under a home's `snapshots/`, and its text if it exists.
    pub(crate) fn stored(
        &self,
        home: usize,
        folder: &str,
        name: &str,
    ) -> Result<(PathBuf, Option<Cow<'static, str>>), InputError> {
        let Some(snapshots) = &self.homes[home].snapshots else {
            let path = [SNAPSHOTS, folder, name].join("/");
            let text = self.embedded.as_ref().and_then(|it| it.text(&path));
            return Ok((path.into(), text.map(Cow::Borrowed)));
        };
        let path = snapshots.join(folder).join(name);
        match input::read_text(&path) {
            Ok(text) => Ok((path, Some(text.into()))),
            Err(InputError::Unreadable { cause, .. })
                if cause.kind() == io::ErrorKind::NotFound =>
            {
                Ok((path, None))
            }
            Err(error) => Err(error),
        }
    }
}

/// Keeps symbolic links where it can, since a link may be what is named `cases`.
fn absolute(path: &Path) -> io::Result<PathBuf> {
    let resolved = fs_err::canonicalize(path)?;
    match path.components().any(|part| part == Component::ParentDir) {
        true => Ok(resolved),
        false => std::path::absolute(path),
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let is_among = |it: &std::ffi::OsStr| extensions.iter().any(|x| it.eq_ignore_ascii_case(x));
    path.extension().is_some_and(is_among)
}

fn is_own(path: &Path) -> bool {
    has_extension(path, &["test"])
}

fn is_test(path: &Path) -> bool {
    is_own(path) || has_extension(path, &LIT_EXTENSIONS)
}

fn is_hidden(path: &Path) -> bool {
    (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// One without an extension may stand for a folder of cases, which must not go missing in silence.
fn is_stray_link(path: &Path) -> bool {
    is_hidden(path) || (path.is_symlink() && path.extension().is_some() && !is_test(path))
}

/// `Inputs` and `Output` are lit's. A build tool's folder says itself that it is one.
fn may_hold_tests(entry: &DirEntry) -> bool {
    let path = entry.path();
    let is_skipped_folder = || {
        path.ends_with("Inputs") || path.ends_with("Output") || path.join("CACHEDIR.TAG").exists()
    };
    !(is_hidden(path) || (entry.file_type().is_dir() && is_skipped_folder()))
}

/// The folder that was given, or a file's own; or the one above it that has more of the `listed`
/// cases, so that a part of a suite has the ids that it has in the whole.
fn start_of_ids<'a>(given: &'a Path, listed: &[String]) -> &'a Path {
    let own = given.parent().filter(|_| !given.is_dir()).unwrap_or(given);
    if own.iter().any(|part| part == CASES) {
        return own;
    }
    let files = listed.iter().map(|id| split_id(id).0);
    let files: HashSet<_> = files.chain(listed.iter().map(String::as_str)).collect();
    let count_in = |folder: &Path| {
        let has =
            |id: &&&str| folder.join(id).is_file() || folder.join(format!("{id}.test")).is_file();
        files.iter().filter(has).count()
    };
    (own.ancestors().min_by_key(|it| Reverse(count_in(it)))).unwrap_or(own)
}

/// A file's place in its suite.
struct Place {
    /// Absolute: the nearest `cases` folder above it, or else [`start_of_ids`].
    root: PathBuf,
    relative: PathBuf,
    /// Beside a `cases` folder, and inside any other.
    snapshots: PathBuf,
}

impl Place {
    /// `file` was found at or under `given`, which is `absolute`.
    fn of(given: &Path, absolute: &Path, folder: &Path, file: &Path) -> Self {
        let below = file.strip_prefix(given).unwrap_or(file);
        let file = match below.as_os_str().is_empty() {
            true => absolute.to_owned(),
            false => absolute.join(below),
        };
        let cases = file.ancestors().skip(1).find(|it| it.ends_with(CASES));
        let root = cases.unwrap_or(folder);
        let snapshots = match cases {
            Some(cases) => cases.with_file_name(SNAPSHOTS),
            None => folder.join(SNAPSHOTS),
        };
        // Results name snapshots by this path, and shards are merged on other machines.
        let current = std::env::current_dir().unwrap_or_default();
        Self {
            root: root.to_owned(),
            relative: file.strip_prefix(root).unwrap_or(&file).to_owned(),
            snapshots: (snapshots.strip_prefix(current).unwrap_or(&snapshots)).to_owned(),
        }
    }
}
