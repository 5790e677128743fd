//! Building the very commit that would land: a change on top of the target and the changes ahead of it.

use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::model::outcome::{CHANGE_TRAILER, CLOSES_TRAILER, Change, MergeMethod, Message, issue_reference};
use crate::store::notes::TRAILER;
use crate::workspace::Version;

/// What a landed commit says of its change.
#[derive(Clone, Debug)]
pub struct Label {
    id: String,
    pub message: Message,
    pub head: Oid,
    /// A trailer for each of the forge's issues that it closes.
    closing: String,
}

impl Label {
    pub fn new(id: &str, title: &str, change: &Change, head: Oid) -> Self {
        let message = Message { title: title.to_owned(), body: change.description(None) };
        Self { id: id.to_owned(), message, head, closing: String::new() }
    }

    pub fn closing(self, issues: &[String]) -> Self {
        let issues = issues.iter().filter_map(|issue| issue_reference(issue));
        Self { closing: issues.map(|issue| format!("{CLOSES_TRAILER}{issue}\n")).collect(), ..self }
    }

    /// A pull request's description, with the issues that the item closes by now. A person's own words stay.
    pub fn closing_in(&self, description: &str) -> String {
        let Some(start) = description.rfind(&format!("\n{CHANGE_TRAILER}: ")) else { return description.to_owned() };
        let mut lines = description[start + 1..].split_inclusive('\n').peekable();
        let ours = lines.next().unwrap_or_default().trim_end();
        let named: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(CLOSES_TRAILER))).collect();
        if named.iter().map(|line| line.trim_end()).eq(self.closing.lines()) {
            return description.to_owned();
        }
        format!("{}\n{ours}\n{}{}", &description[..start], self.closing, String::from_iter(lines))
    }

    /// The description of the whole change, and then the trailers.
    pub fn body(&self) -> String {
        let trailers = format!("{TRAILER} {}\n{CHANGE_TRAILER}: {}\n{}", self.id, self.head, self.closing);
        format!("{}\n\n{trailers}", self.message.text()).trim_start().to_owned()
    }
}

/// `None` on a conflict. It is `onto` itself if that has all of the change already.
pub fn stack(repo: &Repo, onto: Oid, version: Version, label: &Label, method: MergeMethod) -> Result<Option<Oid>> {
    let replay = repo.replay(version.base, version.commit, onto)?;
    if replay.conflict.is_some() {
        return Ok(None);
    }
    if replay.tree == repo.tree_of(onto)? {
        return Ok(Some(onto));
    }
    let mut parents = vec![onto];
    if method == MergeMethod::Merge && repo.contains(onto, version.base)? {
        parents.push(second_parent(repo, version, label)?);
    } else if method == MergeMethod::Merge {
        // Its own commit would bring along the base that was put together for it.
        parents.push(repo.commit_tree(replay.tree, &[onto], &label.message.plain())?);
    }
    repo.commit_tree(replay.tree, &parents, &format!("{}\n\n{}", label.message.subject(), label.body())).map(Some)
}

/// The change's own commit, unless that would bring an unsigned one into a history that is signed.
fn second_parent(repo: &Repo, version: Version, label: &Label) -> Result<Oid> {
    if repo.signs_commits() {
        for commit in repo.commits_between(version.base, version.commit)? {
            if !repo.is_signed(commit)? {
                return repo.commit_tree(repo.tree_of(version.commit)?, &[version.base], &label.message.plain());
            }
        }
    }
    Ok(version.commit)
}
