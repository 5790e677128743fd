//! The files as a confined command sees them, and the mounts that make them so.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Each entry of a shadowed folder costs a mount. One with more than this is read-only instead.
const MOST_ENTRIES: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mount {
    Read,
    Write,
    /// An empty file, or an empty folder in memory.
    Empty,
    /// A folder in memory with the real one's entries, read-only. Tools may add to it, and that is thrown away.
    /// An overlay would need a recent bubblewrap, and fails where another file system is mounted beneath.
    Shadow,
    /// A read-only file with this text.
    Text(String),
    /// A copy of the file, which is thrown away.
    Copy,
    Link(PathBuf),
}

/// All that it does not name is read-only. Its paths are real ones, and their order puts a folder before its content.
#[derive(Default)]
pub struct View {
    mounts: BTreeMap<PathBuf, Mount>,
    /// The links by which opened paths were named, with where they lead.
    links: BTreeMap<PathBuf, PathBuf>,
}

impl View {
    /// A path that does not exist is left out, since a mount would create it.
    pub fn put(&mut self, path: impl AsRef<Path>, mount: Mount) {
        if let Some(real) = dunce::canonicalize(path.as_ref()).ok().filter(|real| real.parent().is_some()) {
            if matches!(mount, Mount::Read | Mount::Write) {
                let resolve = |link: &Path| {
                    Some((
                        dunce::canonicalize(link.parent()?).ok()?.join(link.file_name()?),
                        dunce::canonicalize(link).ok()?,
                    ))
                };
                self.links.extend(path.as_ref().ancestors().filter(|part| part.is_symlink()).filter_map(resolve));
            }
            self.mounts.insert(real, mount);
        }
    }

    pub fn put_all(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>, mount: Mount) {
        paths.into_iter().for_each(|path| self.put(path, mount.clone()));
    }

    /// Bubblewrap's arguments. What stands in for files is written to the folder `files`.
    pub fn arguments(mut self, files: &Path) -> io::Result<Vec<OsString>> {
        self.list_shadows();
        self.restore_links();
        let mut arguments = Vec::from(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"].map(OsString::from));
        for (number, (path, mount)) in self.mounts.iter().enumerate() {
            let stand_in = files.join(number.to_string());
            let mut add = |option: &str, source: Option<&Path>, path: &Path| {
                arguments.extend([OsStr::new(option)].into_iter().chain(source.map(Path::as_os_str)).map(Into::into));
                arguments.push(path.into());
            };
            match mount {
                // A file may go between our look and the mount.
                Mount::Read => add("--ro-bind-try", Some(path), path),
                Mount::Write if path.starts_with("/dev") => add("--dev-bind-try", Some(path), path),
                Mount::Write => add("--bind-try", Some(path), path),
                Mount::Link(target) => add("--symlink", Some(target), path),
                Mount::Shadow => add("--tmpfs", None, path),
                Mount::Empty if path.is_dir() => add("--tmpfs", None, path),
                Mount::Empty | Mount::Text(_) => {
                    fs::write(&stand_in, if let Mount::Text(text) = mount { text.as_str() } else { "" })?;
                    add("--ro-bind", Some(&stand_in), path);
                }
                Mount::Copy => {
                    fs::copy(path, &stand_in)?;
                    add("--bind", Some(&stand_in), path);
                }
            }
        }
        Ok(arguments)
    }

    /// NixOS and Node's version managers put links under `/run` on the `PATH`.
    fn restore_links(&mut self) {
        for (link, target) in std::mem::take(&mut self.links) {
            if link.ancestors().find_map(|folder| self.mounts.get(folder)) == Some(&Mount::Empty) {
                self.mounts.insert(link, Mount::Link(target));
            }
        }
    }

    fn list_shadows(&mut self) {
        let shadows = self.mounts.iter().filter(|(_, mount)| **mount == Mount::Shadow);
        for folder in shadows.map(|(folder, _)| folder.clone()).collect::<Vec<_>>() {
            let entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().take(MOST_ENTRIES + 1).collect();
            if entries.len() > MOST_ENTRIES {
                self.mounts.insert(folder, Mount::Read);
                continue;
            }
            for path in entries.iter().map(fs::DirEntry::path) {
                let mount = match fs::read_link(&path) {
                    Ok(target) => Mount::Link(target),
                    Err(_) if path.is_dir() || path.is_file() => Mount::Read,
                    // A socket stays out.
                    Err(_) => continue,
                };
                self.mounts.entry(path).or_insert(mount);
            }
        }
    }
}
