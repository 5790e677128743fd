//! Issues of GitHub, Gitea and Forgejo, as `gh issue list --json` prints them and as the REST APIs give them.

use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::values::{self, Text, nullable};
use super::{
    Cause, Column, Comment, Format, Options, ParseError, Reason, SkipKind, Skipped, Status, Task, TaskList, Warning,
    WarningCode,
};

/// What GitHub calls those who belong to a repository.
const MEMBERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];
/// The fields that may fill each column. The REST APIs, known by `html_url`, leave some out when they are empty.
const FIELDS: [(Column, &[&str]); 12] = [
    (Column::Description, &["body"]),
    (Column::Status, &["state", "closed", "closedAt", "closed_at"]),
    (Column::Resolution, &["stateReason", "state_reason", "html_url"]),
    (Column::Assignee, &["assignees"]),
    (Column::Labels, &["labels"]),
    (Column::Group, &["milestone"]),
    (Column::Kind, &["issueType", "type", "html_url"]),
    (Column::Created, &["createdAt", "created_at"]),
    (Column::Due, &["milestone", "due_date"]),
    (Column::Parent, &["parent", "parent_issue_url", "html_url"]),
    (Column::BlockedBy, &["blockedBy"]),
    (Column::Link, &["url", "html_url"]),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Issue {
    pub number: Option<u64>,
    title: Text,
    body: Text,
    url: Text,
    html_url: Text,
    state: Text,
    closed: Option<bool>,
    #[serde(alias = "stateReason")]
    state_reason: Text,
    #[serde(alias = "closedAt")]
    closed_at: Text,
    #[serde(alias = "createdAt")]
    created_at: Text,
    #[serde(alias = "updatedAt")]
    updated_at: Text,
    due_date: Text,
    #[serde(alias = "user")]
    author: Option<Person>,
    #[serde(deserialize_with = "nullable")]
    assignees: Vec<Person>,
    #[serde(deserialize_with = "nullable")]
    labels: Vec<Named>,
    #[serde(alias = "issueType", rename = "type")]
    kind: Option<Named>,
    milestone: Option<Milestone>,
    pull_request: Option<IgnoredAny>,
    parent: Option<Box<Issue>>,
    parent_issue_url: Text,
    pub issue_dependencies_summary: Option<DependencyCounts>,
    #[serde(rename = "blockedBy", deserialize_with = "nullable")]
    pub blocked_by: Blockers,
    pub comments: Option<Comments>,
    #[serde(skip)]
    lacks: Vec<Column>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DependencyCounts {
    pub total_blocked_by: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Blockers {
    pub nodes: Vec<Issue>,
}

/// The REST APIs give only their number.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Comments {
    Count(u64),
    Listed(Vec<Remark>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Remark {
    #[serde(alias = "user")]
    author: Option<Person>,
    #[serde(alias = "authorAssociation")]
    author_association: Text,
    /// The forge's own word on the author's rights, where it was asked.
    #[serde(skip)]
    pub may_write: Option<bool>,
    body: Text,
    #[serde(alias = "createdAt")]
    created_at: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Person {
    login: Text,
    #[serde(alias = "full_name")]
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Milestone {
    title: Text,
    #[serde(alias = "dueOn")]
    due_on: Text,
}

impl Remark {
    pub fn login(&self) -> &str {
        self.author.as_ref().map_or("", |author| &author.login)
    }

    fn is_by_a_member(&self) -> bool {
        self.may_write.unwrap_or(self.author_association.is_empty() || MEMBERS.contains(&&*self.author_association))
    }
}

impl Issue {
    pub fn url(&self) -> &str {
        if self.html_url.is_empty() { &self.url } else { &self.html_url }
    }

    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|it| it.name.to_lowercase() == label.trim().to_lowercase())
    }

    pub fn is_pull_request(&self) -> bool {
        self.pull_request.is_some() || self.url().rsplit('/').nth(1).is_some_and(|it| matches!(it, "pull" | "pulls"))
    }

    pub fn status(&self) -> Status {
        let is_closed = match self.state.some() {
            Some(state) => !state.eq_ignore_ascii_case("open"),
            None => self.closed.unwrap_or(!self.closed_at.is_empty()),
        };
        match values::status(&self.state_reason) {
            _ if !is_closed => Status::Open,
            Status::Cancelled => Status::Cancelled,
            _ => Status::Done,
        }
    }

    fn reference(&self, home: &str) -> Option<Reference> {
        Reference::in_url(self.url()).or_else(|| Some(Reference { repository: home.to_owned(), number: self.number? }))
    }
}

/// `owner/name#12`, which is the same in every export and on every clone.
struct Reference {
    repository: String,
    number: u64,
}

impl Reference {
    fn in_url(url: &str) -> Option<Self> {
        let (repository, number) = url.trim_end_matches('/').rsplit_once('/')?;
        Some(Self { repository: repository_in(repository.rsplit_once('/')?.0)?, number: number.parse().ok()? })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}#{}", self.repository, self.number)
    }
}

/// The `owner/name` that ends a URL.
fn repository_in(url: &str) -> Option<String> {
    let mut parts = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let is_name =
        |part: &&str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let (name, owner) = (parts.next().filter(is_name)?, parts.next().filter(is_name)?);
    Some(format!("{owner}/{name}").to_lowercase())
}

/// The host of a web address, or of a remote in any of git's forms.
fn host_in(url: &str) -> String {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().and_then(|it| it.split(':').next()).unwrap_or_default();
    host.trim_start_matches("ssh.").to_lowercase()
}

/// Reads a list, several pages of one in a row, or one issue a line.
pub(super) fn read(file: &str, json: &str, options: &Options) -> Result<TaskList, ParseError> {
    let mut issues = Vec::new();
    for value in serde_json::Deserializer::from_str(json).into_iter::<Value>() {
        let mut left = vec![value.map_err(|error| ParseError::json(file, &error))?];
        while let Some(value) = left.pop() {
            match value {
                Value::Array(values) => left.extend(values.into_iter().rev()),
                value => {
                    let refuse = |error| Cause::Syntax(format!("issue {} of the list: {error}", issues.len() + 1));
                    let absent = FIELDS.iter().filter(|(_, names)| names.iter().all(|name| value.get(name).is_none()));
                    let lacks = absent.map(|(column, _)| *column).collect();
                    let issue = Issue::deserialize(value).map_err(|error| refuse(error).in_file(file))?;
                    issues.push(Issue { lacks, ..issue });
                }
            }
        }
    }
    list(file, issues, &options.home_urls)
}

/// An issue without a URL is taken to be of the repository at the first of `home_urls`.
pub fn list(file: &str, issues: Vec<Issue>, home_urls: &[String]) -> Result<TaskList, ParseError> {
    let mut builder = TaskListBuilder::new(file, Format::Issues);
    let home = home_urls.first().and_then(|url| repository_in(url)).unwrap_or_default();
    let main = issues.first().and_then(|issue| issue.reference(&home)).map(|it| it.repository);
    let name_of = |it: &Reference| match main.as_ref() == Some(&it.repository) {
        true => format!("#{}", it.number),
        false => it.to_string(),
    };
    let is_on_our_forge = |issue: &Issue| home_urls.iter().any(|url| host_in(url) == host_in(issue.url()));
    if issues.iter().any(|issue| issue.state.is_empty() && issue.closed.is_none() && issue.closed_at.is_empty()) {
        let message = "the list does not say which issues are closed, so new ones are open; add `state` to --json";
        builder.warnings.push(Warning::general(WarningCode::NotRead, message));
    }
    if issues.iter().any(|issue| !issue.url().is_empty() && !is_on_our_forge(issue)) {
        let message = "these issues are not on the forge of this repository's remote, so landing closes none of them";
        builder.warnings.push(Warning::general(WarningCode::OtherForge, message));
    }
    for mut issue in issues {
        let Some(reference) = issue.reference(&home).filter(|_| !issue.title.is_empty()) else {
            return Err(
                Cause::Syntax("each issue needs a `number` and a `title`; add them to --json".into()).in_file(file)
            );
        };
        let name = name_of(&reference);
        if issue.is_pull_request() {
            let message = format!("{name} is a pull request");
            builder.skipped.push(Skipped::new(SkipKind::Item, &name, Reason::NotWork, message));
            continue;
        }
        let mut after = Vec::new();
        for blocker in &issue.blocked_by.nodes {
            let Some(other) = blocker.reference(&reference.repository) else { continue };
            after.push(other.to_string());
            builder.may_be_absent(Task {
                id: other.to_string(),
                name: Some(name_of(&other)),
                title: blocker.title.trimmed(),
                status: blocker.status(),
                refs: vec![blocker.url().to_owned()],
                ..Task::default()
            });
        }
        let parent = issue.parent.as_ref().and_then(|parent| parent.reference(&reference.repository));
        let parent = parent.or_else(|| Reference::in_url(&issue.parent_issue_url));
        let milestone = issue.milestone.take().unwrap_or_default();
        let labels = issue.labels.iter().chain(&issue.kind).map(|label| &label.name).chain([&milestone.title]);
        let labels = labels.filter_map(Text::some).collect();
        let people = issue.assignees.iter().filter_map(|person| person.name.some().or(person.login.some()));
        let task = Task {
            id: reference.to_string(),
            title: issue.title.trimmed(),
            description: issue.body.trim().replace("\r\n", "\n"),
            status: issue.status(),
            labels,
            assignee: builder.assignee(&name, people),
            due: builder.day(&name, &issue.due_date).or_else(|| builder.day(&name, &milestone.due_on)),
            after,
            refs: vec![issue.url().to_owned()],
            closes: match issue.url() {
                "" => Some(format!("#{}", reference.number)),
                _ => is_on_our_forge(&issue).then(|| reference.to_string()),
            },
            created: values::moment(&issue.created_at),
            updated: values::moment(&issue.updated_at),
            lacks: issue.lacks.clone(),
            comments: comments(issue, &name, &mut builder.skipped),
            name: Some(name),
            ..Task::default()
        };
        builder
            .push(ParsedTask { parents: parent.iter().map(Reference::to_string).collect(), ..ParsedTask::of(task) })?;
    }
    builder.finish(Some("issues".into()), Duplicates::Revisions)
}

/// Agents read an item's comments, and on a public repository anyone can write one.
fn comments(issue: Issue, name: &str, skipped: &mut Vec<Skipped>) -> Vec<Comment> {
    let remarks = match issue.comments {
        Some(Comments::Listed(remarks)) => remarks,
        Some(Comments::Count(count @ 1..)) => {
            let message = format!("{name} has comments ({count}), which were not read");
            skipped.push(Skipped::new(SkipKind::Comment, name, Reason::MissingTarget, message));
            return vec![];
        }
        _ => return vec![],
    };
    let is_reporter = |login: &str| !login.is_empty() && issue.author.as_ref().is_some_and(|it| *it.login == *login);
    let (heard, others): (Vec<_>, Vec<_>) =
        remarks.into_iter().partition(|it| it.is_by_a_member() || is_reporter(it.login()));
    for remark in others {
        let message =
            format!("a comment on {name} is by {}, who is neither its author nor of the team", remark.login());
        skipped.push(Skipped::new(SkipKind::Comment, name, Reason::Outsider, message));
    }
    let comment = |remark: Remark| Comment {
        author: remark.login().to_owned(),
        text: remark.body.replace("\r\n", "\n"),
        at: values::moment(&remark.created_at),
    };
    heard.into_iter().map(comment).collect()
}
