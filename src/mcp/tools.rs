//! Which operation each tool's actions stand for.

use crate::error::{Error, Result};
use crate::ops::{Endpoint, Role};

pub struct Tool {
    pub name: &'static str,
    /// This text costs tokens in every conversation, so it is short.
    pub about: &'static str,
    /// An action, and its operation's name in the catalog.
    actions: &'static [(&'static str, &'static str)],
}

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "work",
        about: "The daily loop: pick an item, do it, then done with evidence. item defaults to the one you hold.",
        actions: &[
            ("pick", "pick"),
            ("peek", "pick.peek"),
            ("done", "done"),
            ("close", "close"),
            ("heartbeat", "pick.heartbeat"),
            ("progress", "pick.progress"),
            ("pause", "pick.pause"),
            ("resume", "pick.resume"),
            ("release", "pick.release"),
            ("sweep", "recover.sweep"),
        ],
    },
    Tool {
        name: "map",
        about: "The task graph as a whole. inbox is what waits for a person.",
        actions: &[
            ("status", "map.status"),
            ("recap", "status"),
            ("search", "search"),
            ("lane", "map.lane"),
            ("pressure", "map.pressure"),
            ("preview", "map.preview"),
            ("unlocks", "map.unlocks"),
            ("inbox", "inbox"),
            ("conflicts", "conflicts"),
            ("events", "event.list"),
            ("project", "project.show"),
            ("sync", "sync"),
        ],
    },
    Tool {
        name: "item",
        about: "Items of work. In a link, from blocks to. cancel, insert and replan need preview or confirm.",
        actions: &[
            ("list", "item.list"),
            ("show", "item.show"),
            ("trace", "item.trace"),
            ("create", "item.create"),
            ("update", "item.update"),
            ("breakdown", "item.breakdown"),
            ("insert", "item.insert"),
            ("replan", "item.replan"),
            ("cancel", "item.cancel"),
            ("duplicate", "item.duplicate"),
            ("undo", "undo"),
            ("fail", "item.fail"),
            ("reopen", "item.reopen"),
            ("link", "link.add"),
            ("unlink", "link.remove"),
        ],
    },
    Tool {
        name: "memory",
        about: "A log proves work, a context is a discovery that later items need, a note is local, a story is long.",
        actions: &[
            ("log", "log.add"),
            ("logs", "log.list"),
            ("context", "context.add"),
            ("contexts", "context.list"),
            ("note", "note.add"),
            ("notes", "note.list"),
            ("story", "story.add"),
            ("stories", "story.list"),
            ("read_story", "story.show"),
            ("artifact", "artifact.add"),
            ("artifacts", "artifact.list"),
            ("read_artifact", "artifact.show"),
        ],
    },
    Tool {
        name: "review",
        about: "Reviews, and approvals, which only a person can give.",
        actions: &[
            ("request", "review.request"),
            ("changes", "review.changes"),
            ("annotate", "review.annotate"),
            ("evidence", "review.evidence"),
            ("close", "review.close"),
            ("request_approval", "approval.request"),
            ("approvals", "approval.list"),
            ("approve", "approval.approve"),
            ("deny", "approval.deny"),
        ],
    },
    Tool {
        name: "plan",
        about: "Hand off an outcome: create, get until status is ready, then apply. keep takes positions from 1; \
            assign queues the issues for a runner's agents.",
        actions: &[
            ("create", "outcome.new"),
            ("get", "outcome.show"),
            ("apply", "outcome.apply"),
            ("list", "outcome.list"),
            ("retry", "outcome.retry"),
            ("replan", "outcome.replan"),
            ("text", "outcome.text"),
            ("edit", "outcome.edit"),
            ("continue", "outcome.continue"),
            ("cancel", "outcome.cancel"),
        ],
    },
    Tool {
        name: "document",
        about: "Product and build plans in Markdown. save writes the file name with text; build makes tasks items.",
        actions: &[
            ("list", "plan.list"),
            ("show", "plan.show"),
            ("new", "plan.new"),
            ("refine", "plan.refine"),
            ("split", "plan.split"),
            ("save", "plan.save"),
            ("check", "plan.check"),
            ("build", "map.build"),
            ("audit", "plan.audit"),
            ("archive", "plan.archive"),
        ],
    },
    Tool {
        name: "change",
        about: "What a runner's agents make for an item.",
        actions: &[
            ("list", "change.list"),
            ("show", "change.show"),
            ("diff", "diff"),
            ("logs", "logs"),
            ("assign", "assign"),
            ("revise", "revise"),
            ("retry", "retry"),
            ("stop", "stop"),
            ("land", "land"),
        ],
    },
    Tool {
        name: "message",
        about: "Talk to the maker of another item. Messages for you come as notices on any reply.",
        actions: &[
            ("ask", "message.ask"),
            ("handoff", "message.handoff"),
            ("answer", "message.answer"),
            ("decline", "message.decline"),
            ("list", "message.list"),
        ],
    },
];

impl Tool {
    pub fn named(name: &str) -> Result<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
            Error::not_found(format!("there is no tool `{name}`; there are {}", names.join(", ")))
        })
    }

    /// Such agents call a model, and may reach anything else.
    pub fn starts_agents(&self) -> bool {
        matches!(self.name, "plan" | "change")
    }

    pub fn action_for(&self, operation: &str) -> Option<&'static str> {
        self.actions.iter().find(|(_, name)| *name == operation).map(|(action, _)| *action)
    }

    /// The actions that a caller with `role` may take.
    pub fn offered(&self, role: Role) -> Result<Vec<(&'static str, Endpoint)>> {
        let all = self.actions.iter().map(|(action, operation)| Ok((*action, Endpoint::named(operation)?)));
        Ok(all.collect::<Result<Vec<_>>>()?.into_iter().filter(|(_, endpoint)| endpoint.role <= role).collect())
    }

    /// Finds an action beyond the caller's role too, so that the catalog can say why it is refused.
    pub fn endpoint(&self, action: &str, role: Role) -> Result<Endpoint> {
        if let Some((_, operation)) = self.actions.iter().find(|(name, _)| *name == action) {
            return Endpoint::named(operation);
        }
        let offered: Vec<_> = self.offered(role)?.into_iter().map(|(action, _)| action).collect();
        Err(Error::bad_request(format!("`{}` needs an `action` out of: {}", self.name, offered.join(", "))))
    }
}
