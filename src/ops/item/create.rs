//! Adding an item.

use super::duplicate::tell_of_lookalikes;
use crate::model::Calendar;
use crate::model::outcome::issue_reference;
use crate::model::record::Spec;
use crate::model::status::MAX_DEPTH;
use crate::ops::prelude::*;
use crate::ops::view::{ItemReply, ItemView};
use crate::ops::{input, rules, shareable};
use crate::store::{calendar, random_key};

/// What can be said of an item both when it is made and later.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Details {
    /// What to do, and how to tell that it is done; - reads standard input
    #[arg(short, long, alias = "body", allow_hyphen_values = true)]
    pub description: Option<String>,
    /// Higher is picked first [default: 0]
    #[arg(short, long, value_name = "N", allow_negative_numbers = true, value_parser = input::priority)]
    #[arg(help = "Higher is picked first; also a word such as high, or a rank such as P1 [default: 0]")]
    pub priority: Option<i32>,
    /// The kind of work, for `pick --work-type` [default: code]
    #[arg(long, value_name = "TYPE")]
    pub work_type: Option<String>,
    /// All of its labels; repeat it or use commas
    #[arg(short, long = "label", value_name = "LABEL")]
    pub labels: Option<Vec<String>>,
    /// The person whose item it is: a name, an address or `me`
    #[arg(long, value_name = "WHO")]
    pub assignee: Option<String>,
    /// The day by which it should be done, such as friday, 3d or 2030-01-31
    #[arg(long, value_name = "DAY")]
    pub due: Option<String>,
    /// Nobody picks it before then, such as tomorrow, 12h, 2030-01-31 or someday
    #[arg(long, value_name = "DAY")]
    pub defer: Option<String>,
    /// A ticket or page that it refers to; may be repeated
    #[arg(long = "ref", value_name = "URL")]
    pub refs: Option<Vec<String>>,
    /// An issue on the forge to close when a runner lands it: 12, owner/name#12 or a URL; may be repeated
    #[arg(long, value_name = "ISSUE")]
    pub closes: Option<Vec<String>>,
    /// Files that it will likely change; repeat it or use commas
    #[arg(long, value_name = "PATH")]
    pub files: Option<Vec<String>>,
    /// How long a pick may last before `recover sweep` fails it; 0 for no limit
    #[arg(long, value_name = "N")]
    pub timeout_seconds: Option<u32>,
    /// How often `recover sweep` may retry it after a failure
    #[arg(long, value_name = "N")]
    pub max_retries: Option<u32>,
    /// The wait before the first retry, doubled for each later one
    #[arg(long, value_name = "N")]
    pub retry_delay_ms: Option<u32>,
    /// What its worker must check before starting
    #[arg(long, value_name = "CONDITION")]
    pub pre: Option<String>,
    /// What its worker must check before closing
    #[arg(long, value_name = "CONDITION")]
    pub post: Option<String>,
}

impl Details {
    /// `spec` with what was given in place of what it had.
    pub(super) fn over(&self, session: &Session, map: &Map, spec: Spec) -> Result<Spec> {
        let work_type = self.work_type.as_deref().map(|it| input::line("work type", it)).transpose()?;
        let url = |given: &String| input::optional(Some(&shareable::without_credentials(session, given)));
        let condition = |given: &Option<String>, known| given.as_deref().map_or(known, |it| input::optional(Some(it)));
        Ok(Spec {
            description: self.description.as_deref().map_or(spec.description, |text| text.trim().to_owned()),
            priority: self.priority.unwrap_or(spec.priority),
            work_type: work_type.map_or(spec.work_type, |it| it.to_lowercase()),
            labels: self.labels.as_deref().map_or(spec.labels, input::list),
            assignee: self.assignee.as_deref().map_or(Ok(spec.assignee), |name| session.assignee(map, name))?,
            due: time(self.due.as_deref(), spec.due, Calendar::day)?,
            deferred_until: time(self.defer.as_deref(), spec.deferred_until, Calendar::until)?,
            refs: self.refs.as_ref().map_or(spec.refs, |refs| refs.iter().filter_map(url).collect()),
            closes: self.closes.as_deref().map_or(Ok(spec.closes), issues)?,
            files: self.files.as_deref().map_or(spec.files, |files| shareable::paths(session, files)),
            timeout_seconds: self.timeout_seconds.or(spec.timeout_seconds).filter(|seconds| *seconds > 0),
            max_retries: self.max_retries.unwrap_or(spec.max_retries),
            retry_delay_ms: self.retry_delay_ms.unwrap_or(spec.retry_delay_ms),
            pre: condition(&self.pre, spec.pre),
            post: condition(&self.post, spec.post),
            ..spec
        })
    }
}

fn issues(given: &[String]) -> Result<Vec<String>> {
    let wrong = || Error::bad_request("an issue to close is a number, owner/name#12, or a URL that ends in /issues/12");
    let issues = input::list(given).into_iter().map(|issue| issue_reference(&issue).ok_or_else(wrong));
    Ok(input::list(&issues.collect::<Result<Vec<_>>>()?))
}

/// `known` if nothing is given, and `None` if what is given is empty.
fn time<T>(given: Option<&str>, known: Option<T>, read: fn(&Calendar, &str) -> Result<T, String>) -> Result<Option<T>> {
    let Some(given) = given else { return Ok(known) };
    input::optional(Some(given)).map(|text| read(&calendar(), &text)).transpose().map_err(Error::bad_request)
}

/// Add an item to the map
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateItem {
    /// What the work is, in one line
    pub title: String,
    /// Items that it waits for; repeat it or use commas
    #[arg(long, value_name = "ITEM")]
    #[serde(default)]
    pub after: Vec<String>,
    /// The gate that it is a part of
    #[arg(long, value_name = "ITEM")]
    pub parent: Option<String>,
    /// The plan that it belongs to [default: its parent's]
    #[arg(long)]
    pub plan: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub details: Details,
}

impl Operation for CreateItem {
    type Reply = ItemReply;

    fn run(self, session: &Session) -> Result<ItemReply> {
        let title = input::line("title", &self.title)?;
        session.write(|tx| {
            let spec = self.details.over(session, tx, Spec { title: title.clone(), ..Spec::default() })?;
            let after = input::list(&self.after).iter().map(|name| Ok(tx.find(name)?.key)).collect::<Result<_>>()?;
            let parent = input::optional(self.parent.as_deref()).map(|name| parent_named(tx, &name)).transpose()?;
            let plan = input::optional_plan(tx, self.plan.as_deref())?.or(parent.as_ref().and_then(|it| it.spec.plan));
            let key = add(tx, Spec { after, parent: parent.map(|it| it.key), plan, ..spec })?;
            tell_of_lookalikes(session, tx, &tx.get(key)?)?;
            Ok(ItemReply { item: ItemView::at(tx, key)? })
        })
    }
}

pub(super) fn add(tx: &mut Tx, spec: Spec) -> Result<Key> {
    // Nothing waits for a new item but its parent, so only with both can it close a loop.
    let (key, may_loop) = (random_key()?, spec.parent.is_some() && !spec.after.is_empty());
    tx.put(key, spec)?;
    if may_loop {
        rules::ensure_no_loop(tx, key)?;
    }
    Ok(key)
}

/// An item that may take another child. A gate that closed by itself may; it opens again.
pub(super) fn parent_named(tx: &Tx, name: &str) -> Result<MapItem> {
    let parent = tx.find(name)?;
    if parent.ending.is_some() {
        rules::ensure_open(&parent)?;
    }
    rules::ensure_not_review(&parent)?;
    // A gate closes with its children, which would end another's work unfinished.
    rules::ensure_free_for(tx.by(), &parent)?;
    // One level stays free for a review of the child.
    if tx.lineage(&parent)?.len() + 1 >= MAX_DEPTH as usize {
        return Err(Error::bad_request(format!("items nest at most {} deep", MAX_DEPTH - 1)));
    }
    Ok(parent)
}
