//! Who is calling, on which map, from which checkout.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use super::outcome::deliver_mail;
use super::prelude::*;
use super::token::Grant;
use super::{Caller, Role, conflicts, people, plan, project, rewrites, shareable};
use crate::git::{Oid, Repo};
use crate::model::counted;
use crate::model::outcome::makers_name;
use crate::store::{Confirmation, Store};
use crate::workspace::{self, StateDirs};

const MAX_WORKER_BYTES: usize = 200;

/// What it takes to open a [`Session`]. Unlike one, it can go to another thread.
#[derive(Debug, Clone, Default)]
pub struct Setting {
    /// Any folder of the repository.
    pub dir: PathBuf,
    /// A bare repository that holds the map in its place.
    pub db: Option<PathBuf>,
    /// `None` for the name that is stable for this user, host and worktree.
    pub worker: Option<String>,
    pub caller: Caller,
    /// The caller is in the runner's sandbox, and this process is not. `dir` is then the runner's, and not the caller's.
    pub is_confined: bool,
}

pub struct Session {
    pub store: Store,
    setting: Setting,
    /// The repository of the code. With `db` it is not the store's, and there may be none.
    code: Option<Repo>,
    /// Where `code` is a checkout that a runner made: the repository that it was made from.
    users_repo: Option<Repo>,
    worker: String,
    role: Cell<Role>,
    /// The token that the caller showed to the HTTP server.
    pub(super) token: RefCell<Option<Grant>>,
    notices: RefCell<Vec<String>>,
    /// What was just written is for other clones to act on.
    is_urgent: Cell<bool>,
    /// It has stored something that no push was tried for.
    has_kept_back: Cell<bool>,
    /// The plans' working copies have been looked at.
    pub(super) has_seen_copies: Cell<bool>,
    has_sought_rewrites: Cell<bool>,
}

/// A reply with whatever else its caller should be told.
#[derive(Serialize)]
pub struct WithNotices<'a, T> {
    #[serde(flatten)]
    reply: &'a T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
}

impl Session {
    pub fn open(setting: &Setting) -> Result<Self> {
        let code = Repo::discover(&setting.dir);
        let users_repo = code.as_ref().ok().map(workspace::made_from).transpose()?.flatten();
        let (repo, code) = match &setting.db {
            Some(db) => (Repo::open_or_create_bare(&setting.dir.join(db))?, code.ok()),
            None => code.map(|repo| (users_repo.clone().unwrap_or_else(|| repo.clone()), Some(repo)))?,
        };
        // The user's checkout is not a confined caller's, and its own is not to be trusted.
        let (users_repo, code) = if setting.is_confined { (users_repo.or(code), None) } else { (users_repo, code) };
        let usual = usual_worker(code.as_ref().unwrap_or(&repo));
        let worker = match setting.worker.as_deref().map(str::trim).filter(|name| !name.is_empty()) {
            Some(name) if name.len() > MAX_WORKER_BYTES || name.contains(char::is_control) => {
                return Err(Error::bad_request(format!(
                    "a worker's name is one line of up to {MAX_WORKER_BYTES} bytes"
                )));
            }
            Some(name) => name.to_owned(),
            None => usual.clone(),
        };
        // Under another name, a maker's notes would reach its reviewer as a person's words.
        let worker = setting.caller.own_item().map_or(worker, makers_name);
        let git_dir = users_repo.as_ref().or(code.as_ref()).unwrap_or(&repo).git_dir().to_owned();
        let person = people::identity(users_repo.as_ref().or(code.as_ref()).unwrap_or(&repo));
        let mut store = Store::new(repo)
            .with_author(&usual, person)
            .also_scrubbing(move || transcripts(&git_dir).unwrap_or_default());
        if setting.caller.is_runners_agent() {
            let repo = users_repo.as_ref().or(code.as_ref()).unwrap_or(store.repo());
            let mask = shareable::agents_mask(repo.clone(), store.is_shared());
            store = store.masking(mask);
        }
        let (token, notices, is_urgent, has_kept_back, has_seen_copies, has_sought_rewrites) = Default::default();
        let role = Cell::new(if setting.caller.is_runners_agent() { Role::Write } else { Role::Person });
        let setting = setting.clone();
        Ok(Self {
            store,
            setting,
            code,
            users_repo,
            worker,
            role,
            token,
            notices,
            is_urgent,
            has_kept_back,
            has_seen_copies,
            has_sought_rewrites,
        })
    }

    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    pub fn worker(&self) -> &str {
        &self.worker
    }

    pub fn caller(&self) -> Caller {
        self.setting.caller
    }

    /// Any caller but a runner's agent counts as a person until its interface says otherwise.
    pub fn act_as(&self, role: Role) {
        self.role.set(role);
    }

    pub fn is_person(&self) -> bool {
        self.role.get() == Role::Person
    }

    /// Keeps an agent from a person's decision. It guards against a mistake, not against one that means harm.
    pub fn require_person(&self, decision: &str) -> Result<()> {
        if self.is_person() { Ok(()) } else { Err(Error::new(Code::Forbidden, format!("{decision} needs a person"))) }
    }

    /// The repository of the code, which may be bare.
    pub fn code(&self) -> Option<&Repo> {
        self.code.as_ref()
    }

    /// The user's own repository of the code, also when the caller is in a checkout that a runner made.
    pub fn users_repo(&self) -> Option<&Repo> {
        self.users_repo.as_ref().or(self.code())
    }

    /// The top of the checkout, if there is one.
    pub fn checkout(&self) -> Option<&Path> {
        self.code.as_ref()?.workdir()
    }

    pub fn head(&self) -> Option<Oid> {
        self.code.as_ref()?.head()
    }

    /// Tells the caller something beside the reply.
    pub fn notice(&self, text: impl Into<String>) {
        let (text, mut notices) = (text.into(), self.notices.borrow_mut());
        if !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }

    /// The notices, with a maker's unread messages among them. Those are recorded as read.
    pub fn take_notices_and_mail(&self) -> Vec<String> {
        // Mail that cannot be handed over now comes with the next turn.
        let _ = deliver_mail(self);
        self.take_notices()
    }

    pub fn with_notices_and_mail<'a, T>(&self, reply: &'a T) -> WithNotices<'a, T> {
        WithNotices { reply, notices: self.take_notices_and_mail() }
    }

    /// The item that the caller names. If the caller lost a race on it, they are told.
    pub fn find(&self, map: &Map, name: &str) -> Result<MapItem> {
        let entry = map.find(name)?;
        conflicts::tell_loser(self, map, &entry)?;
        Ok(entry)
    }

    /// The item that the caller names, or else the one item that they hold.
    pub fn named_or_held(&self, map: &Map, name: Option<&str>) -> Result<MapItem> {
        if let Some(name) = name {
            return self.find(map, name);
        }
        let held = ItemFilter::with_status(&[Status::Picked, Status::Running]);
        match map.rows(&ItemFilter { worker: Some(self.worker.clone()), ..held })?.as_slice() {
            [only] => self.find(map, &only.id),
            [] => Err(Error::bad_request(format!("{} holds no item; name one, or pick one", self.worker)).hint("pick")),
            several => {
                let cause = format!("{} holds {} items; name one", self.worker, several.len());
                let worker = crate::error::quoted(&self.worker);
                Err(Error::bad_request(cause).hint(format!("item list --status picked,running --worker={worker}")))
            }
        }
    }

    pub fn read<T>(&self, mut ask: impl FnMut(&Map) -> Result<T>) -> Result<T> {
        self.require_map()?;
        self.store.read(|map| {
            self.tell_of_damage(map.count_damaged()?);
            ask(map)
        })
    }

    /// Statuses that differ from those of other clones must not go unexplained.
    pub(super) fn tell_of_damage(&self, count: usize) {
        if count > 0 {
            self.notice(format!(
                "altered records, as git filter-repo leaves them, are set aside and block {}; `{}` restores them \
                 from the remote, and `{}` lists them",
                counted(count, "item"),
                command("sync"),
                command("doctor")
            ));
        }
    }

    /// How many records the remote was not seen to have. It needs no network, and its cost follows what is new.
    pub fn unsent(&self) -> usize {
        self.store.count_unsent().unwrap_or(0)
    }

    /// A read of the critical lane, the bottlenecks or the loops.
    pub fn read_graph<T>(&self, ask: impl FnMut(&Map) -> Result<T>) -> Result<T> {
        self.require_map()?;
        self.store.read_graph(ask)
    }

    /// A local write, which travels with the next push, pick or sync unless it is [urgent](Self::share_soon).
    pub fn write<T>(&self, mut change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        self.require_map()?;
        let written = self.store.write(&self.worker, |tx| change(tx).map(|reply| (reply, tx.has_changes())));
        let is_urgent = self.is_urgent.take();
        let (reply, has_changed) = written?;
        if is_urgent {
            self.share_now();
        }
        self.has_kept_back.update(|earlier| !is_urgent && (earlier || has_changed));
        Ok(reply)
    }

    /// Pushes what a person has written, without waiting. An interface calls it last, if a person is at hand.
    pub fn share_behind(&self) {
        if self.has_kept_back.take() && self.is_person() && self.store.is_shared() {
            // What does not get through shows as unsent.
            let _ = self.store.publish_behind();
        }
    }

    /// Has the write in progress pushed once it is stored.
    pub fn share_soon(&self) {
        self.is_urgent.set(true);
    }

    /// A write that others are to act on, pushed at once where the remote is in reach.
    pub fn write_and_push<T>(&self, mut change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        self.write(|tx| {
            self.share_soon();
            change(tx)
        })
    }

    /// A write that is stored only if `confirm` is set, and is otherwise only tried out.
    pub fn write_if<T>(&self, confirm: bool, change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        if confirm {
            return self.write(change);
        }
        self.require_map()?;
        let tried = self.store.preview(&self.worker, change);
        self.is_urgent.set(false);
        tried
    }

    /// A compare-and-swap push, or a provisional write where that cannot be had.
    pub fn confirm<T>(&self, change: impl FnMut(&mut Tx) -> Result<T>) -> Result<(T, Confirmation)> {
        self.require_map()?;
        self.store.confirm(&self.worker, change)
    }

    /// A write that takes something from another worker, so on a shared map only the remote's latest word will do.
    pub fn write_confirmed<T>(&self, change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        self.require_map()?;
        let (reply, _) = match self.store.is_shared() {
            true => self.store.confirm_or_refuse(&self.worker, &[], change)?,
            false => self.store.confirm(&self.worker, change)?,
        };
        Ok(reply)
    }

    /// Only a push or `sync` first publishes a map.
    fn share_now(&self) {
        if self.store.is_shared()
            && let Err(error) = self.store.publish()
        {
            self.notice(format!("saved here, but not shared yet: {error}"));
        }
    }

    /// Merges in what has been fetched, or joins the remote's map if this clone has none.
    pub fn require_map(&self) -> Result<()> {
        let had_map = self.store.tip()?.is_some();
        if let Err(error) = self.store.absorb_fetched() {
            self.notice(format!("the fetched map is not merged yet: {error}"));
        }
        if let Err(error) = self.store.restore_hooks() {
            self.notice(format!("plain git no longer carries the map: {error}"));
        }
        if !had_map && !project::join(self)? {
            return Err(Error::not_found("this repository has no map yet").hint("init"));
        }
        if !self.has_sought_rewrites.replace(true) && self.role.get() != Role::Read {
            rewrites::follow(self);
        }
        if !self.has_seen_copies.replace(true) && self.role.get() != Role::Read {
            plan::save_edited_copies(self);
        }
        Ok(())
    }
}

fn transcripts(git_dir: &Path) -> Result<Vec<PathBuf>> {
    Ok(StateDirs::of(&Repo::open(git_dir)?)?.transcripts())
}

/// The user and host, and a few letters that tell worktrees apart without giving their paths away.
fn usual_worker(repo: &Repo) -> String {
    let user = ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    let place = Key::derived(&[&host, &repo.git_dir().to_string_lossy()]).to_string();
    format!("{}@{}/{}", user.as_deref().unwrap_or("user"), host.split('.').next().unwrap_or_default(), &place[..4])
}
