//! The top-level commands, and the operation that each calls.

use clap::Subcommand;

use super::app::App;
use super::groups::*;
use super::{everyday, outcome};
use crate::error::Result;
use crate::ops::{inbox, item, status, sync};

// Deferred, so that a run builds the arguments of its own command alone.
#[derive(Subcommand)]
#[command(defer = true)]
#[allow(clippy::large_enum_variant, reason = "there is one of these in a process")]
pub enum Command {
    /// Start a map in this repository, or join the one on its remote
    Init(super::clients::Init),
    /// Show what needs you, what is moving, what ended, and what it cost
    Status(status::ShowStatus),
    /// Add an item
    #[command(aliases = ["create", "new"])]
    Add(everyday::Add),
    /// List open items; filter, search and sort them
    #[command(alias = "ls")]
    List(everyday::List),
    /// Show an item with its comments
    Show(item::ShowItem),
    /// Change items; with no option, one item in git's editor
    Edit(item::UpdateItem),
    /// Comment on an item
    Comment(everyday::Comment),
    /// Take back your last write, or an earlier one
    Undo(item::Undo),
    /// Take the next ready item; hold, pause or release a pick
    Pick(Pick),
    /// Log what you did, then close the item or send it to review
    Done(super::done::Done),
    /// Close items that are done, or one that is a duplicate
    Close(everyday::Close),
    /// Open a closed, cancelled or failed item again
    Reopen(item::ReopenItem),
    /// Cancel, reopen, split and reshape items
    Item(Item),
    /// Make one item wait for another
    Link(Link),
    /// See the map as a whole
    Map(Map),
    /// Write plans in Markdown, check them, and audit their work
    Plan(super::plans::Plan),
    /// Ask for reviews, and give verdicts
    Review(Review),
    /// Hold a close for a person's decision
    Approval(Approval),
    /// Show what needs a person, with the command that answers each
    Inbox(inbox::ShowInbox),

    /// Plan an outcome, open its issues, and have agents see them through
    Go(outcome::Go),
    /// Have an agent plan an outcome; open and follow its issues
    Outcome(outcome::Outcome),
    /// Assign items to your agents
    Assign(crate::ops::outcome::AssignItems),
    /// Have agents make, check, review and land what is assigned
    Run(outcome::RunAgents),
    /// Show the diff of an item's change
    Diff(outcome::Diff),
    /// Show what an item's agents and checks printed
    Logs(outcome::Logs),
    /// Land a change through the merge queue
    Land(outcome::Land),
    /// Answer an agent's question
    Answer(outcome::Answer),
    /// Send a change back to its maker, or steer one that is at work
    Revise(crate::ops::outcome::ReviseChange),
    /// Carry on with a change that is stuck, stopped or taken over
    Retry(crate::ops::outcome::RetryChange),
    /// Stop the agents of a change, and keep their work
    Stop(crate::ops::outcome::StopChange),
    /// Get a change's worktree, to carry on by hand
    Takeover(outcome::Takeover),
    /// Pass questions and handoffs between agents
    Message(outcome::Message),
    /// Remove the worktrees and branches of changes that have ended
    Clean(outcome::Clean),

    /// Record and list evidence
    Log(Log),
    /// Record and list discoveries and decisions
    Context(Context),
    /// Leave and list short notes
    Note(Note),
    /// Write and read longer accounts
    Story(Story),
    /// Keep and read reports and other texts
    Artifact(Artifact),
    /// Search items and all that is remembered about them
    Search(everyday::Find),
    /// Show an item with its logs and contexts
    Trace(Trace),
    /// List what has happened
    Event(Event),

    /// Give a coding agent the map's MCP server, in this repository's settings for it
    Install(crate::ops::clients::Install),
    /// Serve the map to an agent, over MCP on standard input and output
    Mcp(super::clients::Mcp),
    /// Serve pages and the HTTP API on this machine
    Serve(super::serve::Serve),
    /// Make, list and revoke tokens for the HTTP API
    Token(super::serve::Token),
    /// Print instructions for an agent, and change no settings
    Prompt(crate::ops::clients::ShowPrompt),
    /// Print the working rules and where you stand, for the start of an agent's conversation
    Prime(crate::ops::clients::Prime),

    /// Bring in a task list from another tool, or a package
    Import(crate::ops::transfer::Import),
    /// Write the map to a package, as a backup or a template
    Export(crate::ops::transfer::Export),

    /// Fetch the remote's map, merge it, and push what it lacks
    Sync(sync::SyncMap),
    /// List the races between clones that need a look
    Conflicts(Conflicts),
    /// Get stale, overrun and failed work moving again
    Recover(Recover),
    /// Start or show the project
    Project(Project),
    /// Show the items that a commit, a file or a line was written for
    Why(crate::ops::why::Why),
    /// Take a secret out of the map and its history, in every clone
    Redact(super::upkeep::RedactText),
    /// Check this clone's map, hooks and remote
    Doctor(crate::ops::doctor::Doctor),
    /// Remove the map, the hooks and the settings from this clone
    Uninstall(crate::ops::uninstall::Uninstall),
    /// Print a script that completes commands in your shell
    Completions(super::manual::Completions),
    /// Print the manual page, or install it for `git planr --help`
    Man(super::manual::Manual),
    #[command(subcommand, hide = true)]
    Hook(super::hook::Hook),
    /// Push what the remote lacks; git-planr starts this in the background
    #[command(hide = true)]
    Publish,
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Init(request) => request.run(app),
            Self::Status(request) => app.answer(request),
            Self::Add(request) => request.run(app),
            Self::List(request) => request.run(app),
            Self::Show(request) => app.answer(request),
            Self::Edit(request) => everyday::edit(app, request),
            Self::Comment(request) => request.run(app),
            Self::Undo(request) => app.answer(request),
            Self::Pick(group) => group.run(app),
            Self::Done(request) => request.run(app),
            Self::Close(request) => request.run(app),
            Self::Reopen(request) => app.answer(request),
            Self::Item(group) => group.run(app),
            Self::Link(group) => group.run(app),
            Self::Map(group) => group.run(app),
            Self::Plan(group) => group.save_and_run(app),
            Self::Review(group) => group.run(app),
            Self::Approval(group) => group.run(app),
            Self::Inbox(request) => app.answer(request),

            Self::Go(request) => request.run(app),
            Self::Outcome(group) => group.run(app),
            Self::Assign(request) => app.answer(request),
            Self::Run(request) => request.run(app),
            Self::Diff(request) => request.run(app),
            Self::Logs(request) => request.run(app),
            Self::Land(request) => request.run(app),
            Self::Answer(request) => request.run(app),
            Self::Revise(request) => app.answer(request),
            Self::Retry(request) => app.answer(request),
            Self::Stop(request) => app.answer(request),
            Self::Takeover(request) => request.run(app),
            Self::Message(group) => group.run(app),
            Self::Clean(request) => request.run(app),

            Self::Log(group) => group.run(app),
            Self::Context(group) => group.run(app),
            Self::Note(group) => group.run(app),
            Self::Story(group) => group.run(app),
            Self::Artifact(group) => group.run(app),
            Self::Search(request) => request.run(app),
            Self::Trace(group) => group.run(app),
            Self::Event(group) => group.run(app),

            Self::Install(request) => app.answer(request),
            Self::Mcp(request) => request.run(app),
            Self::Serve(request) => request.run(app),
            Self::Token(group) => group.run(app),
            Self::Prompt(request) => request.run(app),
            Self::Prime(request) => super::clients::prime(app, request),

            Self::Import(request) => super::transfer::import(app, request),
            Self::Export(request) => super::transfer::export(app, request),

            Self::Sync(request) => app.answer(request),
            Self::Conflicts(request) => request.run(app),
            Self::Recover(group) => group.run(app),
            Self::Project(group) => group.run(app),
            Self::Why(request) => app.answer(request),
            Self::Redact(request) => request.run(app),
            Self::Doctor(request) => super::upkeep::doctor(app, request),
            Self::Uninstall(request) => app.answer(request),
            Self::Completions(request) => request.run(),
            Self::Man(request) => request.run(app),
            Self::Hook(hook) => hook.run(app),
            Self::Publish => app.session()?.store.publish_in_turn().map(drop),
        }
    }
}
