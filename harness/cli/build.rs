//! Packs `cases/` and `snapshots/` into one blob and its index, which the program carries.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    let mut files = Vec::new();
    for folder in ["cases", "snapshots"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in WalkDir::new(folder) {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy();
            if entry.file_type().is_file() && !name.starts_with('.') && !name.ends_with(".new") {
                files.push(entry.path().to_string_lossy().replace('\\', "/"));
            }
        }
    }
    files.sort_unstable();

    let (mut index, mut blob) = (String::new(), Vec::new());
    for path in files {
        let content = fs::read(&path)?;
        index += &format!("{} {path}\n", content.len());
        blob.extend(content);
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    fs::write(out.join("suite.index"), index)?;
    fs::write(out.join("suite.blob"), blob)?;
    Ok(())
}
