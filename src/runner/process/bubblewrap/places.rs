//! Where ordinary tools keep things. Paths are written as [`expand`] reads them.

use std::path::PathBuf;
use std::{env, fs};

use crate::runner::process::access::{expand, inherited};

/// Each with the tool that it is made for, if it is missing and that tool is installed.
const CACHES: [(&str, &str); 12] = [
    ("sh", "${XDG_CACHE_HOME:-~/.cache}"),
    ("cargo", "${CARGO_HOME:-~/.cargo}/registry"),
    ("cargo", "${CARGO_HOME:-~/.cargo}/git"),
    ("npm", "${npm_config_cache:-~/.npm}"),
    ("pnpm", "${XDG_DATA_HOME:-~/.local/share}/pnpm/store"),
    ("yarn", "~/.yarn/berry"),
    ("bun", "~/.bun/install/cache"),
    ("go", "${GOPATH:-~/go}/pkg"),
    ("mvn", "~/.m2/repository"),
    ("gradle", "${GRADLE_USER_HOME:-~/.gradle}/caches"),
    ("gradle", "${GRADLE_USER_HOME:-~/.gradle}/wrapper"),
    ("dotnet", "${NUGET_PACKAGES:-~/.nuget/packages}"),
];

/// Caches that the user has moved.
const MOVED_CACHES: [&str; 9] = [
    "$CARGO_TARGET_DIR",
    "$NPM_CONFIG_CACHE",
    "$YARN_CACHE_FOLDER",
    "$PIP_CACHE_DIR",
    "$UV_CACHE_DIR",
    "$GOCACHE",
    "$GOMODCACHE",
    "$CCACHE_DIR",
    "$SCCACHE_DIR",
];

/// With private copies of these, two builds would unpack one crate over each other.
const CARGO_LOCKS: [&str; 2] = [".package-cache", ".package-cache-mutate"];

/// Folders to which tools add their settings, locks and logs.
const SHADOWED: [&str; 8] = [
    "~",
    "~/.local",
    "${XDG_CONFIG_HOME:-~/.config}",
    "${XDG_CONFIG_HOME:-~/.config}/opencode",
    "${XDG_DATA_HOME:-~/.local/share}",
    "${XDG_STATE_HOME:-~/.local/state}",
    "${CARGO_HOME:-~/.cargo}",
    "${GRADLE_USER_HOME:-~/.gradle}",
];

/// Temporary folders. They hold the sockets of ssh agents, terminals and Docker, which a read-only mount leaves open.
const PRIVATE: [&str; 5] = ["/tmp", "/var/tmp", "/run", "$TMPDIR", "$XDG_RUNTIME_DIR"];

/// What a system may keep under `/run`, and cannot do without.
const SYSTEM: [&str; 4] = ["/etc/resolv.conf", "/run/systemd/resolve", "/run/nscd", "/run/opengl-driver"];

fn all(places: &[&str]) -> Vec<PathBuf> {
    places.iter().filter_map(|place| expand(place, &inherited)).collect()
}

/// Makes those that are missing, so that what a setup fetches is there for the checks.
pub fn caches() -> Vec<PathBuf> {
    let mut caches = all(&MOVED_CACHES);
    caches.iter().for_each(|cache| drop(fs::create_dir_all(cache)));
    for (tool, place) in CACHES {
        let Some(cache) = expand(place, &inherited) else { continue };
        if !cache.exists() && which::which(tool).is_ok() {
            let _ = fs::create_dir_all(&cache);
        }
        caches.push(cache);
    }
    for lock in all(&["${CARGO_HOME:-~/.cargo}"]).iter().flat_map(|home| CARGO_LOCKS.map(|name| home.join(name))) {
        let _ = fs::File::create_new(&lock);
        caches.push(lock);
    }
    caches
}

pub fn shadowed() -> Vec<PathBuf> {
    all(&SHADOWED)
}

pub fn private() -> Vec<PathBuf> {
    all(&PRIVATE)
}

/// What stays readable even inside a hidden folder.
pub fn tools() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    // A Python environment's programs are of no use without its packages.
    let whole = |folder: PathBuf| match folder.parent().filter(|parent| parent.join("pyvenv.cfg").exists()) {
        Some(environment) => environment.to_owned(),
        None => folder,
    };
    env::split_paths(&path).filter(|folder| folder.is_absolute()).map(whole).chain(all(&SYSTEM)).collect()
}
