//! Logs, contexts, stories, artifacts, events and search results.

use std::slice::from_ref;

use crate::cli::screen::*;
use crate::ops::events::EventList;
use crate::ops::memory::*;
use crate::ops::search::Results;
use crate::ops::view::StoryView;

impl Render for LogReply {
    fn render(&self, screen: &mut Screen) {
        screen.logs(from_ref(&self.log), true);
    }
}

impl Render for LogList {
    fn render(&self, screen: &mut Screen) {
        screen.logs(&self.logs, true);
        if self.logs.is_empty() || self.paging.next_offset.is_some() {
            screen.paging(self.paging, "No logs.");
        }
    }
}

impl Render for ContextReply {
    fn render(&self, screen: &mut Screen) {
        screen.contexts(from_ref(&self.context), true);
    }
}

impl Render for ContextList {
    fn render(&self, screen: &mut Screen) {
        screen.contexts(&self.contexts, true);
        screen.paging(self.paging, "Nothing is noted.");
    }
}

impl Render for StoryReply {
    fn render(&self, screen: &mut Screen) {
        let story = &self.story;
        screen.id(story.id).text("  ").styled(BOLD, &story.title).end();
        screen.field("by", Some(format!("{}, {}", story.worker_name, ago(story.created_at))));
        screen.field("item", story.item_id.as_ref());
        screen.end();
        screen.block("  ", &story.text);
    }
}

impl Render for StoryList {
    fn render(&self, screen: &mut Screen) {
        let row = |it: &StoryView| [(ID, it.id.to_string()), (PLAIN, it.title.clone()), (DIM, ago(it.created_at))];
        screen.table("", self.stories.iter().map(row));
        screen.paging(self.paging, "No stories.");
    }
}

impl Render for ArtifactReply {
    fn render(&self, screen: &mut Screen) {
        let artifact = &self.artifact;
        match &artifact.content {
            Some(content) => screen.block("", content),
            None => screen.id(artifact.id).text("  ").line(artifact.path.as_ref().unwrap_or(&artifact.name)),
        }
    }
}

impl Render for ArtifactList {
    fn render(&self, screen: &mut Screen) {
        let rows = self.artifacts.iter().map(|it| {
            [
                (ID, it.id.to_string()),
                (PLAIN, it.name.clone()),
                (DIM, it.kind.clone()),
                (DIM, counted(it.size_bytes, "byte")),
            ]
        });
        screen.table("", rows);
        screen.paging(self.paging, "No artifacts.");
    }
}

impl Render for EventList {
    fn render(&self, screen: &mut Screen) {
        let rows = self.events.iter().map(|event| {
            let (when, item) = (event.at.map(ago).unwrap_or_default(), event.item_id.clone().unwrap_or_default());
            [
                (DIM, event.id.to_string()[..8].to_owned()),
                (DIM, when),
                (DIM, event.worker_name.clone()),
                (ID, item),
                (PLAIN, event.summary.clone()),
            ]
        });
        screen.table("", rows);
        screen.paging(self.paging, "Nothing has happened.");
    }
}

impl Render for Results {
    fn render(&self, screen: &mut Screen) {
        for found in &self.results {
            screen.id(found.item_id.as_ref().unwrap_or(&found.id)).text("  ");
            match found.status.filter(|_| found.kind == "item") {
                Some(status) => screen.status(status),
                None => screen.dim(found.kind),
            };
            screen.text("  ").line(&found.title);
            if !found.text.is_empty() {
                screen.text("    ").dim(&found.text).end();
            }
        }
        if self.results.is_empty() {
            screen.dim("Nothing matches.").end();
        }
    }
}
