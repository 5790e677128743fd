//! Reading a map's records straight from git objects, with none of the library's code.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix::ObjectId;
use gix::objs::{CommitRef, Kind, TreeRef};
use serde_json::Value;

pub struct Object {
    pub kind: Kind,
    pub data: Vec<u8>,
    /// A tree's entries, or a commit's tree and then its parents.
    pub children: Vec<(String, ObjectId)>,
    fields: OnceCell<Rc<Value>>,
    /// Of a commit.
    records: OnceCell<Rc<Records>>,
}

/// The fields of each record, by its path.
pub type Records = BTreeMap<String, Rc<Value>>;

/// Objects that have been read. An id means the same in every repository.
pub type Memory = Rc<RefCell<HashMap<ObjectId, Rc<Object>>>>;

#[derive(Clone)]
pub struct Reader {
    pub repo: Rc<gix::Repository>,
    memory: Memory,
}

impl Reader {
    pub fn new(dir: &Path, memory: &Memory) -> Self {
        Self { repo: gix::open_opts(dir, gix::open::Options::isolated()).unwrap().into(), memory: memory.clone() }
    }

    pub fn loose_path(&self, id: ObjectId) -> PathBuf {
        let hex = id.to_string();
        self.repo.git_dir().join(format!("objects/{}/{}", &hex[..2], &hex[2..]))
    }

    pub fn object(&self, id: ObjectId) -> Rc<Object> {
        let read = || {
            let gix::ObjectDetached { kind, data, .. } = self.repo.find_object(id).unwrap().detach();
            let children = match kind {
                Kind::Tree => {
                    let entries = TreeRef::from_bytes(&data, id.kind()).unwrap().entries;
                    entries.iter().map(|entry| (entry.filename.to_string(), entry.oid.into())).collect()
                }
                Kind::Commit => {
                    let commit = CommitRef::from_bytes(&data, id.kind()).unwrap();
                    [commit.tree()].into_iter().chain(commit.parents()).map(|id| (String::new(), id)).collect()
                }
                _ => Vec::new(),
            };
            Rc::new(Object { kind, data, children, fields: OnceCell::new(), records: OnceCell::new() })
        };
        self.memory.borrow_mut().entry(id).or_insert_with(read).clone()
    }

    pub fn tip(&self) -> Option<ObjectId> {
        self.repo.try_find_reference("refs/planr/map").unwrap().map(|found| found.id().detach())
    }

    pub fn records(&self) -> Rc<Records> {
        let Some(commit) = self.tip().map(|tip| self.object(tip)) else { return Rc::default() };
        commit.records.get_or_init(|| self.records_in(commit.children[0].1).into()).clone()
    }

    fn records_in(&self, tree: ObjectId) -> Records {
        let (mut pending, mut records) = (vec![(String::new(), tree)], Records::new());
        while let Some((path, id)) = pending.pop() {
            let object = self.object(id);
            pending.extend(object.children.iter().map(|(name, id)| (format!("{path}/{name}"), *id)));
            if object.kind == Kind::Blob {
                let fields = object.fields.get_or_init(|| match path.ends_with(".json") {
                    true => Rc::new(serde_json::from_slice(&object.data).unwrap()),
                    false => Rc::new(toml::from_slice(&object.data).unwrap()),
                });
                records.insert(path[1..].to_owned(), fields.clone());
            }
        }
        records
    }

    /// Whether any object in the whole history of the map has `text`.
    pub fn history_has(&self, text: &str) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter(self.tip()), HashSet::new());
        while let Some(object) = pending.pop().map(|id| self.object(id)) {
            if object.kind != Kind::Tree && String::from_utf8_lossy(&object.data).contains(text) {
                return true;
            }
            pending.extend(object.children.iter().map(|(_, id)| *id).filter(|id| seen.insert(*id)));
        }
        false
    }
}
