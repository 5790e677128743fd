//! Why this clone's runner gets nowhere. It is kept on this machine, since the remote may be the very trouble.

use std::fs;

use crate::ops::inbox::Need;
use crate::ops::prelude::*;
use crate::workspace::{KnownSecrets, StateDirs};

#[derive(Serialize, Deserialize)]
struct Note {
    why: String,
    hint: Option<String>,
}

/// Notes what holds a runner up, or that nothing does.
pub fn note_held_up(state_dirs: &StateDirs, trouble: Option<&Error>) -> Result<()> {
    let file = state_dirs.held_up();
    let Some(Error { message, hint, .. }) = trouble.cloned() else {
        return if file.exists() { Ok(fs::remove_file(file)?) } else { Ok(()) };
    };
    let why = KnownSecrets::here(None, &[]).mask(&message);
    Ok(crate::whole_file::write(&file, &serde_json::to_string(&Note { why, hint })?)?)
}

/// `None` unless assigned work waits for a runner that is held up, or that was when it ended.
pub fn held_up(map: &Map, state_dirs: &StateDirs) -> Result<Option<Need>> {
    let note = fs::read(state_dirs.held_up()).ok().and_then(|text| serde_json::from_slice::<Note>(&text).ok());
    let Some(Note { why, hint }) = note else { return Ok(None) };
    let (title, next) = match state_dirs.runner_lock().is_shared() {
        true => ("The runner is held up", "doctor"),
        false => ("The last runner was held up", "run --until-idle"),
    };
    Ok((!map.assigned(None, None)?.is_empty()).then(|| Need {
        kind: "runner",
        id: "runner".into(),
        title: title.into(),
        why: crate::model::clip(&why, 400),
        command: hint.unwrap_or_else(|| command(next)),
    }))
}
