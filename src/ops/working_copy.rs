//! Files under `.planr/` that mirror records, for people and editors. They stay out of `git status`.

use std::path::{Component, Path, PathBuf};

use super::prelude::*;
use crate::whole_file;

/// The file at `relative` in the checkout. A checkout may hold links that lead out of it, so none is followed.
pub fn locate(session: &Session, relative: &str) -> Result<Option<PathBuf>> {
    let Some(mut path) = session.checkout().map(Path::to_path_buf) else { return Ok(None) };
    for part in Path::new(relative).components() {
        path.push(part);
        if !matches!(part, Component::Normal(_)) || path.is_symlink() {
            return Err(Error::bad_request(format!("{relative} leads out of the checkout")));
        }
    }
    Ok(Some(path))
}

/// Writes `.planr/<folder>/…` whole or not at all. Without a checkout it does nothing.
pub fn write(session: &Session, relative: &str, text: &str) -> Result<()> {
    let folder = relative.split('/').take(2).collect::<Vec<_>>().join("/");
    let (Some(path), Some(ignore)) = (locate(session, relative)?, locate(session, &format!("{folder}/.gitignore"))?)
    else {
        return Ok(());
    };
    let written = || -> std::io::Result<()> {
        std::fs::create_dir_all(path.with_file_name(""))?;
        if !ignore.exists() {
            std::fs::write(&ignore, "*\n")?;
        }
        whole_file::write(&path, text)
    };
    written().map_err(|error| Error::from(error).during(format!("cannot write {relative}")))
}
