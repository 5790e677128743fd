//! The short names of everyday operations. They add only defaults and git's editor.

use clap::Args;

use super::app::App;
use super::draft::Draft;
use crate::error::{Code, Error, Result};
use crate::formats::ItemForm;
use crate::ops::item::{CloseDuplicate, CreateItem, Details, ListItems, ShowItem, UpdateItem};
use crate::ops::memory::AddNote;
use crate::ops::search::Search;
use crate::ops::view::ItemView;
use crate::ops::{Operation, finish, input};
use crate::store::calendar;

/// The operation that a command's words stand for.
pub fn operation_of(words: &str) -> &str {
    match words {
        "" => "status",
        "add" => "item.create",
        "list" => "item.list",
        "show" => "item.show",
        "edit" => "item.update",
        "comment" => "note.add",
        "reopen" => "item.reopen",
        words => words,
    }
}

#[derive(Args)]
pub struct Add {
    #[command(flatten)]
    item: CreateItem,
    /// Finish it in git's editor
    #[arg(short, long)]
    edit: bool,
}

impl Add {
    pub fn run(self, app: &App) -> Result<()> {
        let CreateItem { title, details: given, .. } = &self.item;
        if !self.edit {
            return app.answer(self.item);
        }
        let form = ItemForm {
            title: title.clone(),
            labels: given.labels.clone().unwrap_or_default().join(", "),
            priority: given.priority.unwrap_or_default().to_string(),
            assignee: given.assignee.clone().unwrap_or_default(),
            due: given.due.clone().unwrap_or_default(),
            defer: given.defer.clone().unwrap_or_default(),
            description: given.description.clone().unwrap_or_default(),
        };
        let reply = fill_in(app, "new", &form, |form| {
            let details = changes(&ItemForm::default(), &form, given.clone())?;
            let details = Details { labels: Some(vec![form.labels]), ..details };
            CreateItem { title: form.title, details, ..self.item.clone() }.run(app.session()?)
        })?;
        app.show(&reply.ok_or_else(|| Error::bad_request("the text is empty, so nothing was added"))?)
    }
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    items: ListItems,
    /// Closed and cancelled items too
    #[arg(short, long, conflicts_with = "open")]
    all: bool,
}

impl List {
    pub fn run(self, app: &App) -> Result<()> {
        app.answer(ListItems { open: !self.all && self.items.status_words.is_empty(), ..self.items })
    }
}

pub fn edit(app: &App, request: UpdateItem) -> Result<()> {
    if !request.is_empty() || !request.also.is_empty() {
        return app.answer(request);
    }
    let session = app.session()?;
    let show = |item: &str| ShowItem { item: item.to_owned() }.run(session).map(|shown| shown.item);
    let item = show(&request.item)?;
    let known = form_of(&item);
    let reply = fill_in(app, &item.id, &known, |form| {
        let [old, new] = [&known, &form].map(|form| input::list(std::slice::from_ref(&form.labels)));
        let only_in = |one: &[String], other: &[String]| one.iter().filter(|it| !other.contains(it)).cloned().collect();
        // An imported label may have commas in it.
        let is_gone = |label: &&String| input::list(std::slice::from_ref(*label)).iter().all(|it| !new.contains(it));
        let request = UpdateItem {
            item: item.id.clone(),
            title: (form.title != known.title).then(|| form.title.clone()),
            add_labels: only_in(&new, &old),
            remove_labels: item.labels.iter().filter(is_gone).cloned().collect(),
            details: changes(&known, &form, Details::default())?,
            ..UpdateItem::default()
        };
        if let Some(field) = form.overrides(&known, &form_of(&show(&item.id)?)) {
            let cause = format!("its {field} was changed while the editor was open");
            return Err(Error::invalid(cause).hint(format!("show {}", item.id)));
        }
        (!request.is_empty()).then(|| request.run(session)).transpose()
    })?;
    match reply.flatten() {
        Some(reply) => app.show(&reply),
        None => {
            session.notice("nothing was changed");
            app.show(&crate::ops::view::ItemReply { item })
        }
    }
}

fn form_of(item: &ItemView) -> ItemForm {
    ItemForm {
        title: item.title.clone(),
        labels: item.labels.join(", "),
        priority: item.priority.to_string(),
        assignee: item.assignee.as_ref().map(ToString::to_string).unwrap_or_default(),
        due: item.due.map(|day| day.to_string()).unwrap_or_default(),
        defer: item.deferred_until.map(|until| calendar().spell(until)).unwrap_or_default(),
        description: item.description.clone(),
    }
}

/// `details` with the fields that `form` has changed, apart from the title and the labels.
fn changes(known: &ItemForm, form: &ItemForm, details: Details) -> Result<Details> {
    let changed = |old: &String, new: &String| (old != new).then(|| new.clone());
    let number = |text: String| input::priority(&text).map_err(Error::bad_request);
    Ok(Details {
        description: changed(&known.description, &form.description),
        priority: changed(&known.priority, &form.priority).map(number).transpose()?,
        assignee: changed(&known.assignee, &form.assignee),
        due: changed(&known.due, &form.due),
        defer: changed(&known.defer, &form.defer),
        ..details
    })
}

fn fill_in<T>(app: &App, name: &str, form: &ItemForm, take: impl Fn(ItemForm) -> Result<T>) -> Result<Option<T>> {
    let original = form.to_string();
    let draft = Draft { what: "the item", name: &[name, &original], original: &original, hint: &|_| None };
    // A value that is refused is a slip in the text, which the person may mend.
    let slip = |error: Error| Error {
        code: if error.code == Code::BadRequest { Code::ParseError } else { error.code },
        ..error
    };
    draft.edit(app, |text| form.read_over(text).map_err(Error::bad_request).and_then(&take).map_err(slip))
}

#[derive(Args)]
pub struct Comment {
    /// The item
    item: String,
    /// The comment, or - for standard input [default: write it in git's editor]
    #[arg(allow_hyphen_values = true, value_parser = input::no_option)]
    text: Option<String>,
    /// The comment, as an option
    #[arg(short, long, alias = "body", value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "text")]
    message: Option<String>,
    /// Write it in git's editor
    #[arg(short, long, conflicts_with_all = ["text", "message"])]
    edit: bool,
}

impl Comment {
    pub fn run(self, app: &App) -> Result<()> {
        let note = |text: &str| AddNote { text: text.to_owned(), item: Some(self.item.clone()) };
        if let Some(text) = self.text.as_ref().or(self.message.as_ref()).filter(|_| !self.edit) {
            return app.answer(note(text));
        }
        let session = app.session()?;
        let id = ShowItem { item: self.item.clone() }.run(session)?.item.id;
        let draft = Draft { what: "the item", name: &["comment", &id], original: "", hint: &|_| None };
        let reply = draft.edit(app, |text| note(text).run(session))?;
        app.show(&reply.ok_or_else(|| Error::bad_request("the comment is empty, so nothing was added"))?)
    }
}

#[derive(Args)]
pub struct Find {
    #[command(flatten)]
    search: Search,
    /// Further words
    words: Vec<String>,
}

impl Find {
    pub fn run(self, app: &App) -> Result<()> {
        app.answer(Search { query: [vec![self.search.query], self.words].concat().join(" "), ..self.search })
    }
}

#[derive(Args)]
pub struct Close {
    #[command(flatten)]
    close: finish::CloseItem,
    /// Cancel it as a duplicate of this item; what waited for it waits for that one
    #[arg(long, value_name = "ITEM", requires = "item", conflicts_with_all = ["summary", "partial", "also"])]
    duplicate_of: Option<String>,
}

impl Close {
    pub fn run(self, app: &App) -> Result<()> {
        match self.duplicate_of {
            Some(of) => app.answer(CloseDuplicate { item: self.close.item.unwrap_or_default(), of }),
            None => app.answer(self.close),
        }
    }
}
