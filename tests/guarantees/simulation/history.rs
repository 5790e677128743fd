//! One history: three clones make their moves, then all sync. The checker looks after every move.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use fastrand::Rng;
use git_planr::error::{Code, Result};
use git_planr::git::{Author, Repo};
use git_planr::model::record::{Project, Subject};
use git_planr::ops::input::Intent;
use git_planr::ops::redact::Redact;
use git_planr::ops::{Endpoint, Operation, Role, Session, Setting};
use git_planr::store::MAP_REF;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::checker::{Checked, Items, Promise, key_of, nothing_lost, require};
use super::moves::{self, Knowledge, Move};
use super::reader::{Memory, Reader, Records};
use super::wire::{Mishap, Wire};

const MOVES: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Network {
    InProcess,
    Git,
}

/// A fault that the checker must notice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Plant {
    RemoteIgnoresLease,
    RemoteDropsPushes,
    MergeDropsRecord,
    CloneStaysBehind,
    SecretComesBack,
    StatusIgnoresGates,
}

pub type Tally = BTreeMap<&'static str, u64>;

struct Member {
    session: Session,
    reader: Reader,
    link: PathBuf,
    mishap: Rc<Cell<Option<Mishap>>>,
    /// As of its last move.
    records: Rc<Records>,
}

pub struct History {
    rng: Rng,
    plant: Option<Plant>,
    members: Vec<Member>,
    remote: Reader,
    /// Every record that any clone has had.
    written: Records,
    items: Vec<String>,
    /// Each text that is in a record, with who wrote it.
    texts: Vec<(usize, String)>,
    redacted: Vec<String>,
    pub diary: Vec<String>,
    pub tally: Tally,
    _folder: TempDir,
}

fn make_repository(dir: &Path, config: &str) {
    ["objects/pack", "refs"].iter().for_each(|folder| std::fs::create_dir_all(dir.join(folder)).unwrap());
    std::fs::write(dir.join("HEAD"), "ref: refs/heads/main\n").unwrap();
    std::fs::write(dir.join("config"), format!("[core]\nbare = true\n[gc]\nauto = 0\n{config}")).unwrap();
}

impl Member {
    fn call(&self, name: &str, request: Value) -> Result<Value> {
        self.session.take_notices();
        Endpoint::named(name).unwrap().call(&self.session, Role::Person, request)
    }

    fn go_online(&self) {
        let _ = std::os::unix::fs::symlink("remote", &self.link);
    }

    /// Commits to the map behind the library's back.
    fn amend(&self, edits: &[(String, Option<gix::ObjectId>)], message: &str) {
        let (repo, tip) = (self.session.store.repo(), self.reader.tip().unwrap());
        let mut batch = repo.batch();
        let tree = batch.edit_tree(repo.tree_of(tip).ok(), edits).unwrap();
        let commit = batch.commit(tree, &[tip], Author { name: "Fault", seconds: 0 }, message).unwrap();
        batch.set_ref(MAP_REF, commit).unwrap();
    }
}

impl History {
    pub fn new(seed: u64, network: Network, plant: Option<Plant>) -> Self {
        // In memory where that can be had, since flushes would take most of the time.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let (memory, remote_dir) = (Memory::default(), folder.path().join("remote"));
        make_repository(&remote_dir, "");
        let (remote, remote_refs) = (Reader::new(&remote_dir, &memory), Repo::open(&remote_dir).unwrap());
        let members = ["ana", "ben", "cy"].map(|name| {
            let (dir, link) = (folder.path().join(name), folder.path().join(format!("{name}-link")));
            make_repository(&dir, &format!("[remote \"origin\"]\nurl = {}\n[planr]\nshare = true\n", link.display()));
            let (reader, mishap) = (Reader::new(&dir, &memory), Rc::<Cell<_>>::default());
            let session = Session::open(&Setting { dir, worker: Some(name.to_owned()), ..Setting::default() }).unwrap();
            if network == Network::InProcess {
                let (local, remote, remote_refs) = (reader.clone(), remote.clone(), remote_refs.clone());
                let wire = Wire { local, remote, remote_refs, link: link.clone(), mishap: mishap.clone(), plant };
                session.store.repo().use_transport(Rc::new(wire));
            }
            Member { session, reader, link, mishap, records: Rc::default() }
        });
        let (written, items, texts, redacted, diary, tally) = Default::default();
        Self {
            rng: Rng::with_seed(seed),
            plant,
            members: members.into(),
            remote,
            written,
            items,
            texts,
            redacted,
            diary,
            tally,
            _folder: folder,
        }
    }

    pub fn run(&mut self) -> Checked {
        self.members.iter().for_each(Member::go_online);
        self.members[0].session.store.write("ana", |tx| tx.put(Subject::PROJECT, Project::default())).unwrap();
        for title in ["one", "two", "three"] {
            self.make(0, Move::Call("item.create", json!({ "title": title })))?;
        }
        (0..3).try_for_each(|who| self.make(who, Move::Sync))?;
        for number in 0..MOVES {
            let (who, text) = (self.rng.usize(..3), format!("secret{number}x"));
            let records = Items::of(&self.members[who].records);
            let items = self.items.iter().map(String::as_str).filter(|key| records.has(key, "item")).collect();
            let texts = self.texts.iter().filter(|(by, text)| *by == who && !self.redacted.contains(text));
            let known = Knowledge { items, records, texts: texts.map(|(_, text)| text.as_str()).collect() };
            let next = moves::choose(&mut self.rng, &known, &text);
            self.make(who, next)?;
        }
        self.settle()
    }

    fn count(&mut self, event: &'static str, happened: bool) {
        *self.tally.entry(event).or_default() += u64::from(happened);
    }

    fn make(&mut self, who: usize, next: Move) -> Checked {
        let (member, shared_before) = (&self.members[who], self.remote.records());
        let (store, done) = (&member.session.store, |_| Value::Null);
        let result = match &next {
            Move::Call(name, request) => member.call(name, request.clone()),
            Move::Redact(text) => {
                let intent = Intent { preview: false, confirm: true };
                Redact { text: text.clone(), intent }.run(&member.session).map(drop).map(done)
            }
            Move::Sync => store.sync().map(drop).map(done),
            Move::Pull => store.pull().map(drop).map(done),
            Move::Publish => store.publish().map(drop).map(done),
            Move::Toggle => {
                std::fs::remove_file(&member.link).unwrap_or_else(|_| member.go_online());
                Ok(Value::Null)
            }
            Move::Expect(mishap) => {
                member.mishap.set(Some(*mishap));
                Ok(Value::Null)
            }
            Move::LoseCache => {
                store.discard_cache();
                Ok(Value::Null)
            }
        };
        if matches!(next, Move::Sync) && self.plant == Some(Plant::MergeDropsRecord) && !member.records.is_empty() {
            member.amend(&[(member.records.keys().next_back().unwrap().clone(), None)], "Drop");
        }
        let outcome = result.as_ref().map(|reply| reply["item"]["id"].as_str()).map_err(|error| &error.message);
        self.diary.push(format!("{}: {next:?} -> {outcome:?}", member.session.worker()));
        let is_refusal = |code| !matches!(code, Code::InternalError | Code::ParseError);
        require(
            result.as_ref().err().is_none_or(|error| is_refusal(error.code)),
            Promise::NoInternalError,
            String::new,
        )?;

        let (records, shared) = (member.reader.records(), self.remote.records());
        if !Rc::ptr_eq(&records, &member.records) {
            nothing_lost(&member.records, &records)?;
            self.written.extend(Records::clone(&records));
        }
        if !Rc::ptr_eq(&shared, &shared_before) {
            Items::of(&shared).one_owner_each()?;
        }
        if let (Move::Call(name, request), Ok(reply)) = (&next, &result) {
            self.check_reply(who, name, request, reply, &records, &shared)?;
        }
        if let (Move::Redact(text), Ok(_)) = (next, &result) {
            self.redacted.push(text);
            self.count("redactions", true);
        }
        self.count("moves", true);
        self.count("refusals", result.is_err());
        self.members[who].records = records;
        Ok(())
    }

    fn check_reply(
        &mut self,
        who: usize,
        name: &str,
        request: &Value,
        reply: &Value,
        own: &Records,
        shared: &Records,
    ) -> Checked {
        let said = ["title", "summary"].into_iter().find(|field| request[field].is_string());
        if let Some(field) = said {
            let is_stored = own.values().any(|it| it[field] == request[field] || it["value"] == request[field]);
            require(is_stored, Promise::NothingLost, || "the reply came without its record".to_owned())?;
            self.texts.extend(request[field].as_str().filter(|it| it.starts_with("secret")).map(|it| (who, it.into())));
        }
        match name {
            "item.create" => self.items.push(key_of(&reply["item"]).to_owned()),
            "pick" if reply["item"].is_object() => {
                let (key, worker) = (key_of(&reply["item"]), self.members[who].session.worker());
                let is_confirmed = reply["confirmed"] == true;
                let is_owner = Items::of(shared).confirmed_owners(key).contains(worker);
                require(is_owner || !is_confirmed, Promise::OneOwner, || format!("the remote has no pick of {key}"))?;
                // Picking an item of one's own again only confirms a pick that stands.
                if !request["item"].is_string() || !Items::of(&self.members[who].records).is_picked_by(key, worker) {
                    Items::of(own).may_be_picked(key)?;
                }
                self.count(if is_confirmed { "confirmed picks" } else { "provisional picks" }, true);
            }
            "done" if reply["closed"].is_string() => Items::of(own).may_be_closed(key_of(&reply["item"]))?,
            "review.close" => self.count("verdicts", true),
            _ => {}
        }
        Ok(())
    }

    fn settle(&mut self) -> Checked {
        for member in &self.members {
            member.mishap.take();
            member.go_online();
        }
        let order: &[usize] =
            if self.plant == Some(Plant::CloneStaysBehind) { &[0, 1, 2, 1] } else { &[0, 1, 2, 1, 0] };
        order.iter().try_for_each(|who| self.make(*who, Move::Sync))?;

        let records = self.remote.records();
        require(self.members.iter().all(|it| it.records == records), Promise::Convergence, || "the records".into())?;
        nothing_lost(&self.written, &records)?;
        if self.plant == Some(Plant::SecretComesBack) {
            self.members[0].amend(&[], &self.redacted.concat());
        }
        for reader in self.members.iter().map(|member| &member.reader).chain([&self.remote]) {
            let survivor = self.redacted.iter().find(|text| reader.history_has(text));
            require(survivor.is_none(), Promise::SecretsStayGone, || format!("{survivor:?}"))?;
        }
        // One of the three answers from a cache that is built anew.
        self.members[2].session.store.discard_cache();
        let views: Vec<_> = self.members.iter().map(|it| it.call("map.show", json!({})).unwrap()).collect();
        require(views.iter().all(|view| *view == views[0]), Promise::Convergence, || format!("{views:#?}"))?;

        let mut shown = views[0]["items"].as_array().unwrap().clone();
        if self.plant == Some(Plant::StatusIgnoresGates) {
            shown
                .iter_mut()
                .filter(|item| item["status"] == "blocked")
                .for_each(|item| item["status"] = json!("closed"));
        }
        Items::of(&records).agree_with(&shown)?;
        let conflicts = self.members[0].call("conflicts", json!({})).unwrap();
        self.count("histories with a conflict", conflicts["conflicts"] != json!([]));
        self.count("histories with a close held by a gate", Items::of(&records).has_held_close());
        Ok(())
    }
}
