//! Fetches and pushes between repositories on the disk, without the git program.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;

use git_planr::error::{Code, Error, Result};
use git_planr::git::{Oid, Pushed, RefUpdate, Repo, Transport};
use gix::objs::Write;

use super::history::Plant;
use super::reader::Reader;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mishap {
    PushIsLost,
    AnswerIsLost,
    /// The answer is lost, and the clone is offline from then on.
    LineDrops,
}

pub struct Wire {
    pub local: Reader,
    pub remote: Reader,
    pub remote_refs: Repo,
    /// The clone's link to the remote, which is absent while it is offline.
    pub link: PathBuf,
    /// What happens to the next push.
    pub mishap: Rc<Cell<Option<Mishap>>>,
    pub plant: Option<Plant>,
}

fn copy(from: &Reader, to: &Reader, id: Oid) {
    if !to.loose_path(id).exists() {
        let object = from.object(id);
        object.children.iter().for_each(|(_, child)| copy(from, to, *child));
        let _ = std::fs::create_dir(to.loose_path(id).parent().unwrap());
        if std::fs::hard_link(from.loose_path(id), to.loose_path(id)).is_err() {
            to.repo.objects.write_buf_with_known_id(object.kind, &object.data, id).unwrap();
        }
    }
}

fn no_answer() -> Error {
    Error::new(Code::Unreachable, "no answer")
}

impl Transport for Wire {
    fn fetch(&self, repo: &Repo, refspecs: &[String]) -> Result<()> {
        self.link.metadata().map_err(|_| no_answer())?;
        for refspec in refspecs.iter().map(|refspec| refspec.replace(['+', '*'], "")) {
            let (theirs, ours) = refspec.split_once(':').unwrap();
            let tip = self.remote_refs.read_ref(theirs)?;
            tip.inspect(|tip| copy(&self.remote, &self.local, *tip));
            repo.set_ref(ours, tip)?;
        }
        Ok(())
    }

    fn push(&self, _: &Repo, updates: &[RefUpdate], atomic: bool) -> Result<Pushed> {
        assert!(!atomic, "these histories land nothing");
        let mishap = self.mishap.take();
        if !self.link.exists() || mishap == Some(Mishap::PushIsLost) {
            return Err(no_answer());
        }
        let mut accepted = Vec::new();
        for RefUpdate { name, old, new } in updates {
            if self.remote_refs.read_ref(name)? == *old || self.plant == Some(Plant::RemoteIgnoresLease) {
                accepted.push(name.clone());
                if old.is_none() || self.plant != Some(Plant::RemoteDropsPushes) {
                    new.inspect(|new| copy(&self.local, &self.remote, *new));
                    self.remote_refs.set_ref(name, *new)?;
                }
            }
        }
        if mishap == Some(Mishap::LineDrops) {
            std::fs::remove_file(&self.link)?;
        }
        if mishap.is_some() { Err(no_answer()) } else { Ok(Pushed { accepted, cause: "stale info".to_owned() }) }
    }
}
