//! `*` and `?` in the words of a command.

use std::path::Path;

use regex::Regex;

/// The paths that `pattern` matches from `folder`, sorted, or else the pattern itself.
pub fn expand(pattern: &str, folder: &Path) -> Vec<String> {
    let mut paths = vec![folder.to_owned()];
    for part in Path::new(pattern) {
        let text = part.to_string_lossy();
        if !text.contains(['*', '?']) {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let regex = regex::escape(&text)
            .replace(r"\*", ".*")
            .replace(r"\?", ".");
        let regex = Regex::new(&format!("^{regex}$"));
        let matches = |name: &str| {
            (text.starts_with('.') || !name.starts_with('.'))
                && regex.as_ref().is_ok_and(|regex| regex.is_match(name))
        };
        let entries = paths.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let matching = entries.filter(|entry| matches(&entry.file_name().to_string_lossy()));
        paths = matching.map(|entry| entry.path()).collect();
    }
    paths.retain(|path| path.exists());
    paths.sort();
    match paths[..] {
        [] => vec![pattern.to_owned()],
        _ => paths.iter().map(|it| it.display().to_string()).collect(),
    }
}
