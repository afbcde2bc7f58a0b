//! What CMake's file API says of a build: which target makes which file, and which line gives it which flag.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fwdcheck_rules::Place;
use fwdcheck_system::input;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::audit::flags::Flag;
use crate::audit::{Stage, paths};

pub const QUERY: &str = ".cmake/api/v1/query/codemodel-v2";
const REPLIES: &str = ".cmake/api/v1/reply";

#[derive(Deserialize)]
struct CodeModel {
    configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    targets: Vec<Reference>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    json_file: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CmakeTarget {
    pub name: String,
    artifacts: Vec<Artifact>,
    backtrace: Option<usize>,
    backtrace_graph: Graph,
    compile_groups: Vec<Fragments>,
    link: Fragments,
}

#[derive(Deserialize)]
struct Artifact {
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fragments {
    #[serde(alias = "compileCommandFragments", alias = "commandFragments")]
    fragments: Vec<Fragment>,
}

#[derive(Deserialize)]
struct Fragment {
    fragment: String,
    backtrace: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Graph {
    commands: Vec<String>,
    files: Vec<String>,
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    file: usize,
    line: Option<usize>,
    command: Option<usize>,
    parent: Option<usize>,
}

#[derive(Default)]
pub struct CmakeModel {
    targets: Vec<CmakeTarget>,
    by_name: HashMap<String, usize>,
    by_artifact: HashMap<String, usize>,
}

/// A reply that cannot be read only costs the lines, so it is as good as none.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(&input::read_text(path).ok()?).ok()
}

/// The files that describe the targets, by the latest code model among `replies`.
fn target_files(replies: &Path) -> Option<Vec<PathBuf>> {
    let files = std::fs::read_dir(replies).ok()?.flatten();
    let models = files.filter(|it| it.file_name().to_string_lossy().starts_with("codemodel-v2"));
    let latest = models.max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok())?;
    let model: CodeModel = read(&latest.path())?;
    let targets = model.configurations.iter().flat_map(|it| &it.targets);
    let file = |it: &Reference| replies.join(paths::file_name(&it.json_file));
    Some(targets.map(file).collect())
}

impl CmakeModel {
    pub fn read(folders: &[PathBuf]) -> Self {
        let mut model = Self::default();
        for folder in folders {
            let files = target_files(&folder.join(REPLIES)).unwrap_or_default();
            model.targets.extend(files.iter().filter_map(|it| read(it)));
        }
        for (index, target) in model.targets.iter().enumerate() {
            model.by_name.insert(target.name.clone(), index);
            for artifact in &target.artifacts {
                model.by_artifact.insert(artifact.path.clone(), index);
            }
        }
        model
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub fn named(&self, name: &str) -> Option<&CmakeTarget> {
        Some(&self.targets[*self.by_name.get(name)?])
    }

    pub fn maker_of(&self, file: &str) -> Option<&CmakeTarget> {
        Some(&self.targets[*paths::tails(file).find_map(|it| self.by_artifact.get(it))?])
    }
}

impl CmakeTarget {
    pub fn definition(&self) -> Option<Place> {
        self.place(self.backtrace?)
    }

    pub fn line_of(&self, flag: &Flag, stage: Stage) -> Option<Place> {
        self.place(self.fragment_with(flag, stage)?.backtrace?)
    }

    /// Whether `flag` comes from `CMAKE_CXX_FLAGS` or its like, which has no line and goes to both steps.
    pub fn has_from_variable(&self, flag: &Flag, stage: Stage) -> bool {
        self.fragment_with(flag, stage).is_some() && self.line_of(flag, stage).is_none()
    }

    fn fragment_with(&self, flag: &Flag, stage: Stage) -> Option<&Fragment> {
        let groups = match stage {
            Stage::Compile => &self.compile_groups[..],
            Stage::Link => std::slice::from_ref(&self.link),
        };
        let name = flag.arguments().next()?;
        let mut fragments = groups.iter().flat_map(|it| &it.fragments);
        fragments.rfind(|it| it.fragment.split([' ', '"']).any(|word| word == name))
    }

    /// The line that a user would edit: the call of a helper function, and not the line inside it.
    fn place(&self, node: usize) -> Option<Place> {
        let (graph, nodes) = (&self.backtrace_graph, &self.backtrace_graph.nodes);
        let is_call = |node: &&Node| {
            let command = node.command.and_then(|it| graph.commands.get(it));
            command
                .is_some_and(|it| !matches!(&**it, "include" | "add_subdirectory" | "find_package"))
        };
        let callers =
            std::iter::successors(nodes.get(node), |it| nodes.get(it.parent?).filter(is_call));
        let node = callers.take(nodes.len()).last()?;
        Some(Place {
            file: graph.files.get(node.file)?.as_str().into(),
            line: node.line?,
        })
    }
}
