//! The map's groups of subcommands. Each takes its help from its operation's request.

use std::path::PathBuf;

use clap::Args;

use super::app::{App, read_text};
use super::screen::Render;
use crate::error::{Code, Error, Result};
use crate::ops::{Operation, approval, conflicts, events, item, link, map, memory, pick, project, review};

/// A subcommand's arguments, which know what to do with themselves.
pub trait Run {
    fn run(self, app: &App) -> Result<()>;
}

impl<T: Operation<Reply: Render>> Run for T {
    fn run(self, app: &App) -> Result<()> {
        app.answer(self)
    }
}

macro_rules! group {
    ($($name:ident { $($(#[$meta:meta])* $variant:ident($arguments:ty)),+ $(,)? })+) => {$(
        #[derive(clap::Subcommand)]
        #[allow(clippy::large_enum_variant, reason = "there is one of these in a process")]
        pub enum $name { $($(#[$meta])* $variant($arguments)),+ }

        // Clap defers the building of arguments, but not that of subcommands, so a group is given as arguments.
        impl clap::Args for $name {
            fn augment_args(command: clap::Command) -> clap::Command {
                <Self as clap::Subcommand>::augment_subcommands(command).subcommand_required(true).arg_required_else_help(true)
            }

            fn augment_args_for_update(command: clap::Command) -> clap::Command {
                <Self as clap::Subcommand>::augment_subcommands_for_update(command)
            }
        }

        impl $name {
            pub fn run(self, app: &crate::cli::app::App) -> crate::error::Result<()> {
                match self { $(Self::$variant(arguments) => crate::cli::groups::Run::run(arguments, app)),+ }
            }
        }
    )+};
}
pub(super) use group;

group! {
    Project { Init(super::clients::Init), Show(project::ShowProject) }
    Item {
        Create(item::CreateItem),
        Show(item::ShowItem),
        List(item::ListItems),
        Update(item::UpdateItem),
        Breakdown(item::Breakdown),
        Insert(item::InsertItem),
        Replan(item::Replan),
        Cancel(item::CancelItem),
        Fail(item::FailItem),
        Reopen(item::ReopenItem),
    }
    Link { Add(link::AddLink), Remove(link::RemoveLink) }
    Map {
        Build(super::plans::Build),
        Show(super::views::Show),
        Watch(super::views::Watch),
        Status(map::MapStatus),
        Lane(map::Lane),
        Pressure(map::ShowPressure),
        Preview(map::PreviewClose),
        Unlocks(map::Unlocks),
    }
    Lease {
        Heartbeat(pick::Heartbeat),
        Progress(pick::Progress),
        Pause(pick::Pause),
        Resume(pick::Resume),
        Release(pick::ReleasePick),
        Stale(pick::StalePicks),
    }
    Recover { Sweep(pick::Sweep) }
    Review {
        Request(review::RequestReview),
        Annotate(review::Annotate),
        Evidence(review::GatherEvidence),
        Ingest(IngestFile),
        Close(review::CloseReview),
        Artifact(review::ReviewArtifact),
    }
    Approval {
        Request(approval::RequestApproval),
        Approve(approval::Approve),
        Deny(approval::Deny),
        List(approval::ListApprovals),
    }
    Log { Add(memory::AddLog), List(memory::ListLogs) }
    Context { Add(memory::AddContext), List(memory::ListContexts) }
    Note { Add(memory::AddNote), List(memory::ListNotes) }
    Story { Add(StoryFile), List(memory::ListStories), Show(memory::ShowStory) }
    Artifact { Add(ArtifactFile), List(memory::ListArtifacts), Show(memory::ShowArtifact) }
    Trace { Item(item::TraceItem) }
    Event { List(events::ListEvents) }
}

#[derive(Args)]
pub struct Pick {
    #[command(flatten)]
    next: pick::PickItem,
    #[command(subcommand)]
    lease: Option<Lease>,
}

impl Pick {
    pub fn run(self, app: &App) -> Result<()> {
        self.lease.map_or_else(|| app.answer(self.next), |lease| lease.run(app))
    }
}

#[derive(Args)]
pub struct Conflicts {
    /// Accept how the races on this item came out
    #[arg(long, value_name = "ITEM")]
    dismiss: Option<String>,
    #[command(flatten)]
    list: conflicts::ListConflicts,
}

impl Conflicts {
    pub fn run(self, app: &App) -> Result<()> {
        self.dismiss.map_or_else(|| app.answer(self.list), |item| app.answer(conflicts::DismissConflict { item }))
    }
}

/// Record a tool's JSON feedback; it closes and approves nothing
#[derive(Args)]
pub struct IngestFile {
    /// The item, or its review
    item: String,
    /// A file with `reviewer`, `verdict`, `findings` and `annotations`; - for standard input
    #[arg(long, value_name = "FILE")]
    from: PathBuf,
}

impl Run for IngestFile {
    fn run(self, app: &App) -> Result<()> {
        let file = read_text(&self.from)?;
        let unreadable = |error| Error::new(Code::ParseError, format!("{}: {error}", file.name));
        app.answer(review::Ingest { item: self.item, feedback: serde_json::from_str(&file.text).map_err(unreadable)? })
    }
}

/// Write down a longer account
#[derive(Args)]
pub struct StoryFile {
    #[command(flatten)]
    story: memory::AddStory,
    /// Read the text from a file; - for standard input
    #[arg(long, conflicts_with = "text", required_unless_present = "text")]
    file: Option<PathBuf>,
}

impl Run for StoryFile {
    fn run(self, app: &App) -> Result<()> {
        app.answer(memory::AddStory { text: text_or_file(self.story.text, self.file)?, ..self.story })
    }
}

/// Keep a text, such as a report, with the map
#[derive(Args)]
pub struct ArtifactFile {
    #[command(flatten)]
    artifact: memory::AddArtifact,
    /// Read the text from a file; - for standard input
    #[arg(long, conflicts_with = "text", required_unless_present = "text")]
    file: Option<PathBuf>,
}

impl Run for ArtifactFile {
    fn run(self, app: &App) -> Result<()> {
        app.answer(memory::AddArtifact { text: text_or_file(self.artifact.text, self.file)?, ..self.artifact })
    }
}

fn text_or_file(text: String, file: Option<PathBuf>) -> Result<String> {
    file.map_or(Ok(text), |path| Ok(read_text(&path)?.text))
}
