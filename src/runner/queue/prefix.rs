//! Building the very commit that would land: a change on top of the target and the changes ahead of it.

use crate::error::Result;
use crate::git::{Oid, Repo, parse_oid};
use crate::model::outcome::MergeMethod;
use crate::runner::checkout::printed_oid;
use crate::store::notes::TRAILER;

/// Names the head of the change that a commit landed, which nothing made before that change can know.
const CHANGE_TRAILER: &str = "Planr-Change";

/// What a landed commit says of its change.
#[derive(Clone, Debug)]
pub struct Label {
    pub id: String,
    pub title: String,
    pub summary: Option<String>,
    pub head: Oid,
}

impl Label {
    pub fn subject(&self) -> String {
        self.title
            .split(|letter: char| letter.is_whitespace() || letter.is_control())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The summary, in which nothing can pass for a trailer of ours, and then the trailers.
    pub fn body(&self) -> String {
        let summary = self.summary.as_deref().unwrap_or_default().replace(|c: char| c.is_control() && c != '\n', " ");
        let lines = summary.lines().filter(|line| !line.trim_start().to_lowercase().starts_with("planr-"));
        format!("{}\n\n{}", lines.collect::<Vec<_>>().join("\n").trim(), self.trailers()).trim_start().to_owned()
    }

    fn trailers(&self) -> String {
        format!("{TRAILER} {}\n{CHANGE_TRAILER}: {}\n", self.id, self.head)
    }

    pub fn message(&self) -> String {
        format!("{}\n\n{}", self.subject(), self.body())
    }
}

/// The commit of `tip` that landed `head`, if a landing was cut short or a person merged it.
pub fn landed_as(repo: &Repo, tip: Oid, head: Oid) -> Result<Option<Oid>> {
    match repo.merge_base(tip, head)? {
        Some(base) if base == head => return Ok(Some(tip)),
        Some(base) if base == tip => return Ok(None),
        _ => {}
    }
    let git = repo.git().args(["rev-list", "--max-count=1", &format!("--grep=^{CHANGE_TRAILER}: {head}$")]);
    Ok(parse_oid(&git.arg(format!("{head}..{tip}")).run()?))
}

/// `None` on a conflict. It is `onto` itself if that has all of the change already.
pub fn stack(repo: &Repo, onto: Oid, label: &Label, method: MergeMethod) -> Result<Option<Oid>> {
    let Some(tree) = repo.merged_tree(onto, label.head, None)? else { return Ok(None) };
    if tree == repo.tree_of(onto)? {
        return Ok(Some(onto));
    }
    if method == MergeMethod::Rebase
        && let Some(replayed) = replay(repo, onto, label)?
        && repo.tree_of(replayed)? == tree
    {
        return Ok(Some(replayed));
    }
    // Commits that cannot be replayed, because a merge among them resolved a conflict, land as one.
    let parents = if method == MergeMethod::Merge { vec![onto, label.head] } else { vec![onto] };
    commit(repo, tree, &parents, &label.message(), &[]).map(Some)
}

fn replay(repo: &Repo, onto: Oid, label: &Label) -> Result<Option<Oid>> {
    let git = repo.git().args(["log", "-z", "--reverse", "--topo-order", "--no-merges", "--no-show-signature"]);
    let log = git.args(["--format=%H%n%an%n%ae%n%aI%n%B", &format!("{onto}..{}", label.head)]).run()?;
    let entries: Vec<_> = log.split_terminator('\0').collect();
    let mut tip = onto;
    for (count, entry) in (1..).zip(&entries) {
        let [id, name, email, date, message] = entry.splitn(5, '\n').collect::<Vec<_>>()[..] else { return Ok(None) };
        let Some(id) = parse_oid(id) else { return Ok(None) };
        let Some(tree) = repo.merged_tree(tip, id, repo.parents(id)?.first().copied())? else { return Ok(None) };
        let trailers = if count == entries.len() { format!("\n{}", label.trailers()) } else { String::new() };
        let author = [("GIT_AUTHOR_NAME", name), ("GIT_AUTHOR_EMAIL", email), ("GIT_AUTHOR_DATE", date)];
        tip = commit(repo, tree, &[tip], &format!("{}\n{trailers}", message.trim_end()), &author)?;
    }
    Ok(Some(tip))
}

fn commit(repo: &Repo, tree: Oid, parents: &[Oid], message: &str, author: &[(&str, &str)]) -> Result<Oid> {
    let git = author.iter().fold(repo.git(), |git, (name, value)| git.env(name, value));
    // The commit has to outlive a power cut if the ref that is about to name it does.
    let git = git.args(["-c", "core.fsync=committed", "commit-tree", &tree.to_string()]);
    let git = git.args(parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
    printed_oid(git.args((repo.config_flag("commit.gpgSign") == Some(true)).then_some("-S")).input(message))
}
