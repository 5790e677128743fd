//! Pictures of the whole map: a tree, a diagram in steps, Mermaid and DOT.

mod diagram;
mod graphs;
mod outline;
mod tree;
mod watch;

use clap::{Args, ValueEnum};
pub use watch::Watch;

use self::outline::Outline;
use super::app::App;
use super::groups::Run;
use super::screen::{Render, Screen};
use crate::error::{Result, command};
use crate::ops::Operation;
use crate::ops::map::{ShowMap, WholeMap};

#[derive(Clone, Copy, Default, ValueEnum)]
enum View {
    /// Children under their gates
    #[default]
    Tree,
    /// What can run side by side, step by step
    Diagram,
    /// A flowchart for Markdown pages
    Mermaid,
    /// A graph for Graphviz
    Dot,
}

#[derive(Args, Clone, Copy)]
struct ViewOptions {
    /// How to draw it
    #[arg(long, value_enum, default_value_t)]
    view: View,
    /// Draw every item; a large map is otherwise cut to the work nearest at hand
    #[arg(long)]
    all: bool,
}

/// Show the map; with --json, every item and link
#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    request: ShowMap,
    #[command(flatten)]
    look: ViewOptions,
}

impl Run for Show {
    fn run(self, app: &App) -> Result<()> {
        app.show(&Picture { map: self.request.run(app.session()?)?, look: self.look, room: ROOM })
    }
}

/// Items that a picture has room for. Mermaid refuses a chart of much more than this many.
const ROOM: usize = 80;

#[derive(serde::Serialize)]
struct Picture {
    #[serde(flatten)]
    map: WholeMap,
    #[serde(skip)]
    look: ViewOptions,
    #[serde(skip)]
    room: usize,
}

impl Render for Picture {
    fn render(&self, screen: &mut Screen) {
        let outline = Outline::new(&self.map, if self.look.all { usize::MAX } else { self.room });
        match self.look.view {
            View::Mermaid => return graphs::mermaid(screen, &outline),
            View::Dot => return graphs::dot(screen, &outline),
            _ if self.map.items.is_empty() => {
                screen.line("The map has no items yet.");
                return screen.next(&command("add 'The first task'"));
            }
            View::Tree => tree::draw(screen, &outline),
            View::Diagram => diagram::draw(screen, &outline),
        }
        screen.end();
        outline.omission().into_iter().for_each(|note| screen.dim(note).end());
        screen.counts(&self.map.counts);
    }
}
