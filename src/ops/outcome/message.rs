//! Questions and handoffs between the makers of two items.

use super::plan::bounded;
use super::{Exchange, WorkItem};
use crate::model::outcome::{Letter, Talk, Topic, gist};
use crate::model::record::Area;
use crate::ops::input::{self, Page, Paging};
use crate::ops::prelude::*;
use crate::store::random_key;

#[derive(Debug, Serialize, JsonSchema)]
pub struct MessageReply {
    pub message: Exchange,
}

/// Ask the maker of another item a question
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    /// The item whose maker is to answer
    pub item: String,
    /// The question
    pub text: String,
}

/// Hand work over to the maker of the item that it belongs to
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handoff {
    /// The item whose maker is to take it on
    pub item: String,
    /// The work
    pub text: String,
}

/// Answer a question, or take on a handoff
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerMessage {
    /// The message's id
    pub id: String,
    /// The answer
    pub text: String,
}

/// Decline a question or a handoff
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeclineMessage {
    /// The message's id
    pub id: String,
    /// Why
    pub text: Option<String>,
}

impl Operation for Ask {
    type Reply = MessageReply;

    fn run(self, session: &Session) -> Result<MessageReply> {
        send(session, &self.item, Topic::Question, &self.text)
    }
}

impl Operation for Handoff {
    type Reply = MessageReply;

    fn run(self, session: &Session) -> Result<MessageReply> {
        send(session, &self.item, Topic::Handoff, &self.text)
    }
}

impl Operation for AnswerMessage {
    type Reply = MessageReply;

    fn run(self, session: &Session) -> Result<MessageReply> {
        reply(session, &self.id, false, Some(bounded("answer", &self.text)?))
    }
}

impl Operation for DeclineMessage {
    type Reply = MessageReply;

    fn run(self, session: &Session) -> Result<MessageReply> {
        let why = input::optional(self.text.as_deref()).map(|text| bounded("reason", &text)).transpose()?;
        reply(session, &self.id, true, why)
    }
}

/// A letter's id ends with the key of the item whose mailbox has it.
fn letter(session: &Session, to: Key, topic: Topic, text: String) -> Result<Letter> {
    Ok(Letter {
        id: format!("{}-{to}", &random_key()?.to_string()[..5]),
        topic,
        from: session.caller().own_item(),
        text,
    })
}

fn send(session: &Session, item: &str, topic: Topic, text: &str) -> Result<MessageReply> {
    let text = bounded("message", text)?;
    session.write_and_push(|tx| {
        let to = WorkItem::find(tx, item)?;
        to.require_assigned()?;
        if session.caller().own_item() == Some(to.key()) {
            return Err(Error::bad_request(format!("{} is your own item", to.entry.id())));
        }
        let letter = letter(session, to.key(), topic, text.clone())?;
        tx.put(to.key(), Talk::Received(letter.clone()))?;
        Ok(MessageReply { message: find(tx, &letter.id)?.1 })
    })
}

fn reply(session: &Session, id: &str, declined: bool, text: Option<String>) -> Result<MessageReply> {
    session.write_and_push(|tx| {
        let (to, message) = find(tx, id)?;
        if session.caller().own_item().is_some_and(|own| own != to.key()) {
            return Err(Error::new(Code::Forbidden, format!("{id} is for the maker of {}", message.to)));
        }
        let Some(mail) = to.mailbox.open().find(|mail| mail.letter.id == message.id && message.kind != Topic::Answer)
        else {
            return Err(Error::invalid(format!("{id} needs no reply, or has one")).hint("message list"));
        };
        tx.put(to.key(), Talk::Replied { id: message.id.clone(), declined, text: text.clone() })?;
        let asker = mail.letter.from.map(|from| tx.entry(from)).transpose()?.flatten();
        if let Some(asker) = asker.filter(|asker| !asker.status.is_settled()) {
            let (topic, verb) = (message.kind.as_str(), if declined { "Declined" } else { "Reply" });
            let text = format!(
                "Your {topic}: {}\n{verb}: {}",
                gist(&message.text),
                text.as_deref().unwrap_or("no reason given")
            );
            tx.put(asker.key, Talk::Received(letter(session, asker.key, Topic::Answer, text)?))?;
        }
        Ok(MessageReply { message: find(tx, id)?.1 })
    })
}

fn find(map: &Map, id: &str) -> Result<(WorkItem, Exchange)> {
    let missing = || Error::not_found(format!("no message has the id {id}")).hint("message list");
    let entry = Key::of_id(id.trim()).map(|key| map.entry(key)).transpose()?.flatten().ok_or_else(missing)?;
    let to = WorkItem::of(map, entry)?;
    let message =
        Exchange::of(map, &to, to.mailbox.0.iter().find(|mail| mail.letter.id == id.trim()).ok_or_else(missing)?)?;
    Ok((to, message))
}

/// List questions and handoffs, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListMessages {
    /// Only those to or from this item [default: a maker's own item]
    #[arg(long)]
    pub item: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct MessageList {
    pub messages: Vec<Exchange>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListMessages {
    type Reply = MessageList;

    fn run(self, session: &Session) -> Result<MessageList> {
        session.read(|map| {
            let only = self
                .item
                .as_deref()
                .map(|name| map.find(name))
                .transpose()?
                .map(|entry| entry.key)
                .or(session.caller().own_item());
            let mut messages = Vec::new();
            for entry in map.entries(map.subjects_with::<Talk>(Area::Items)?)? {
                let to = WorkItem::of(map, entry)?;
                for mail in to.mailbox.0.iter().filter(|mail| mail.letter.topic != Topic::Answer) {
                    if only.is_none_or(|only| only == to.key() || mail.letter.from == Some(only)) {
                        messages.push(Exchange::of(map, &to, mail)?);
                    }
                }
            }
            messages.sort_by_key(|message| std::cmp::Reverse(message.at));
            let (messages, paging) = self.page.of_list(messages);
            Ok(MessageList { messages, paging })
        })
    }
}

/// Hands a maker its unread messages, as notices on the reply to whatever it called.
pub fn deliver_mail(session: &Session) -> Result<()> {
    let Some(key) = session.caller().own_item() else { return Ok(()) };
    let unread = session.store.write(session.worker(), |tx| {
        let mut work_item = WorkItem::load(tx, key)?;
        let unread =
            work_item.mailbox.unread().map(|mail| Exchange::of(tx, &work_item, mail)).collect::<Result<Vec<_>>>()?;
        work_item.mark_read(tx).map(|()| unread)
    })?;
    for Exchange { kind, id, from, text, .. } in unread {
        session.notice(format!("{} {id} from {from}: {text}", kind.as_str()));
    }
    Ok(())
}
