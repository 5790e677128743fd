//! Remotes that misbehave, and ways to look at what is shared.

use serde_json::Value;

use crate::support::*;

impl Place {
    pub fn script(&self, relative: &str, text: &str) {
        self.write(relative, text);
        self.exec("chmod", &["+x", relative]).ok();
    }

    pub fn has(&self, relative: &str) -> bool {
        self.dir.join(relative).exists()
    }

    /// The titles in this clone's map, sorted.
    pub fn titles(&self) -> Vec<String> {
        let mut titles = column(&self.json("item list --limit 1000")["items"], "title");
        titles.sort();
        titles
    }

    pub fn refs(&self, pattern: &str) -> Vec<String> {
        self.git(&format!("for-each-ref --format=%(refname) '{pattern}'")).lines().map(str::to_owned).collect()
    }

    /// Whether the map in this repository's ref has `text`, asked of git alone.
    pub fn stores(&self, text: &str) -> bool {
        self.exec("git", &["grep", "-qF", text, "refs/planr/map"]).status == Some(0)
    }

    pub fn conflict_kinds(&self) -> Vec<String> {
        column(&self.json("conflicts")["conflicts"], "kind")
    }

    /// This clone with no way to its remote.
    pub fn offline(&self) -> Self {
        self.with_variable("GIT_ALLOW_PROTOCOL", "none")
    }

    /// How many times `script` has git call a remote.
    pub fn calls_during(&self, script: &str) -> usize {
        let trace = tempfile::NamedTempFile::new_in(self.world.path()).unwrap();
        self.with_variable("GIT_TRACE", trace.path().to_str().unwrap()).sh(script);
        let calls = ["built-in: git upload-pack", "built-in: git receive-pack"];
        std::fs::read_to_string(trace).unwrap().lines().filter(|line| calls.iter().any(|it| line.contains(it))).count()
    }

    /// Runs the hint of an error or a conflict.
    #[track_caller]
    pub fn follow(&self, hinted: &Value) -> String {
        self.sh(&text(&hinted["hint"]))
    }
}

/// Has the remote refuse any push that holds a ref matching `pattern`.
pub fn refuse(world: &World, pattern: &str) {
    let hook = format!("#!/bin/sh\nif grep -q ' {pattern}'; then echo 'not allowed here' >&2; exit 1; fi\n");
    world.remote().script("hooks/pre-receive", &hook);
}

pub fn notices(reply: &Value) -> String {
    reply["notices"].as_array().into_iter().flatten().map(text).collect::<Vec<_>>().join("\n")
}

/// What each of `places` answers to `line`, all asked at once.
pub fn at_once(places: &[Place], line: &str) -> Vec<Value> {
    std::thread::scope(|scope| {
        let ask = |place: &Place| place.run(&format!("--json {line}")).json();
        let running: Vec<_> = places.iter().map(|place| scope.spawn(move || ask(place))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
