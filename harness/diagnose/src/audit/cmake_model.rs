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

/// Where a flag of a target comes from.
pub enum FlagOrigin {
    Line(Place),
    /// `CMAKE_CXX_FLAGS` or its like, which has no line and goes to both steps.
    Variable,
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

impl CmakeModel {
    pub fn read(folders: &[PathBuf]) -> Self {
        let mut model = Self::default();
        for replies in folders.iter().map(|it| it.join(REPLIES)) {
            let files = std::fs::read_dir(&replies).into_iter().flatten().flatten();
            let code_models =
                files.filter(|it| it.file_name().to_string_lossy().starts_with("codemodel-v2"));
            let latest =
                code_models.max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok());
            let configurations = latest
                .and_then(|it| read::<CodeModel>(&it.path()))
                .map(|it| it.configurations);
            for reference in configurations
                .into_iter()
                .flatten()
                .flat_map(|it| it.targets)
            {
                model.targets.extend(read::<CmakeTarget>(
                    &replies.join(paths::file_name(&reference.json_file)),
                ));
            }
        }
        for (index, target) in model.targets.iter().enumerate() {
            model.by_name.insert(target.name.clone(), index);
            model
                .by_artifact
                .extend(target.artifacts.iter().map(|it| (it.path.clone(), index)));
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

    pub fn origin_of(&self, flag: &Flag, stage: Stage) -> Option<FlagOrigin> {
        let groups = match stage {
            Stage::Compile => &self.compile_groups[..],
            Stage::Link => std::slice::from_ref(&self.link),
        };
        let name = flag.arguments().next()?;
        let mut fragments = groups.iter().flat_map(|it| &it.fragments);
        let fragment =
            fragments.rfind(|it| it.fragment.split([' ', '"']).any(|word| word == name))?;
        Some(
            fragment
                .backtrace
                .and_then(|it| self.place(it))
                .map_or(FlagOrigin::Variable, FlagOrigin::Line),
        )
    }

    /// The line that a user would edit: the call of a helper function, and not the line inside it.
    fn place(&self, node: usize) -> Option<Place> {
        let Graph {
            commands,
            files,
            nodes,
        } = &self.backtrace_graph;
        let is_call = |node: &&Node| {
            let command = node.command.and_then(|it| commands.get(it));
            command
                .is_some_and(|it| !matches!(&**it, "include" | "add_subdirectory" | "find_package"))
        };
        let callers =
            std::iter::successors(nodes.get(node), |it| nodes.get(it.parent?).filter(is_call));
        let node = callers.take(nodes.len()).last()?;
        Some(Place {
            file: files.get(node.file)?.as_str().into(),
            line: node.line?,
        })
    }
}
