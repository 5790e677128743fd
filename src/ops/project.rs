//! Starting or joining a map, and what it says of itself.

use std::time::Duration;

use super::input;
use super::prelude::*;
use super::view::PROJECT_ID;
use crate::error::quoted;
use crate::git::Network;
use crate::model::record::{Project, Subject};
use crate::store::{Home, MAP_REF};

/// Start a map in this repository, or join the one on its remote
#[derive(Debug, Default, Args)]
pub struct Init {
    /// The project's name [default: the folder's]
    pub name: Option<String>,
    /// What the project is for
    #[arg(long)]
    pub description: Option<String>,
    /// Keep the map in this clone, and share nothing
    #[arg(long)]
    pub local: bool,
}

/// Show the project, and where its map is shared
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowProject {}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ProjectView {
    pub id: &'static str,
    pub name: String,
    pub description: String,
    pub status: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ProjectReply {
    pub project: ProjectView,
    /// The remote that the map is shared through.
    pub remote: Option<String>,
    /// The remote that it will be shared through, once the repository has one of that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaited_remote: Option<String>,
    /// Whether that remote has been seen to have it.
    pub published: bool,
    /// Records that the remote was not seen to have.
    pub unsent: usize,
    /// Why nothing can be sent, where the settings of the remote are the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    pub worker_id: String,
    pub remaining: Counts,
}

crate::model::words! {
    Start { Created = "created", Joined = "joined", Existing = "existing" }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Initialized {
    #[serde(flatten)]
    pub shown: ProjectReply,
    pub start: Start,
}

impl Operation for Init {
    type Reply = Initialized;

    fn run(self, session: &Session) -> Result<Initialized> {
        let name = self.name.as_deref().map(|name| input::line("name", name)).transpose()?;
        if self.local && session.store.repo().config_flag("planr.share") != Some(false) {
            session.store.repo().set_config("planr.share", "false")?;
            return Self { local: false, ..self }.run(&Session::open(session.setting())?);
        }
        session.store.take_back()?;
        let start = match session.store.tip()? {
            Some(_) => Start::Existing,
            None => match join(session) {
                Ok(true) => Start::Joined,
                Ok(false) => Start::Created,
                Err(error) if error.code == Code::NotFound => return Err(error),
                Err(error) => {
                    session.notice(format!("{error}; if it has a map, the two will merge"));
                    Start::Created
                }
            },
        };
        session.store.write(session.worker(), |tx| {
            let history = tx.history(Subject::PROJECT)?;
            let known = history.latest::<Project>().map(|(_, project)| project);
            let project = Project {
                name: name.clone().or(known.map(|it| it.name.clone())).unwrap_or_else(|| folder_name(session)),
                description: self.description.clone().or(known.map(|it| it.description.clone())).unwrap_or_default(),
            };
            if known != Some(&project) {
                tx.put_replacing(Subject::PROJECT, project, history.live_ids::<Project>())?;
            }
            Ok(())
        })?;
        connect(session);
        crate::workspace::remember_first_branch(session.store.repo());
        Ok(Initialized { shown: ShowProject {}.run(session)?, start })
    }
}

impl Operation for ShowProject {
    type Reply = ProjectReply;

    fn run(self, session: &Session) -> Result<ProjectReply> {
        session.read(|map| {
            let history = map.history(Subject::PROJECT)?;
            let Project { name, description } = history.latest().map(|(_, it)| it).cloned().unwrap_or_default();
            Ok(ProjectReply {
                project: ProjectView { id: PROJECT_ID, name, description, status: "active" },
                remote: session.store.home().map(|home| home.remote.clone()),
                awaited_remote: Home::remote_name(session.store.repo())
                    .filter(|_| session.store.is_local() && session.setting().db.is_none()),
                published: session.store.remote_tip()?.is_some(),
                unsent: session.unsent(),
                obstacle: session.store.obstacle().map(|error| error.message),
                worker_id: session.worker().to_owned(),
                remaining: map.counts(None)?,
            })
        })
    }
}

fn folder_name(session: &Session) -> String {
    let folder = session.checkout().unwrap_or(session.store.repo().git_dir());
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Takes the remote's map, in a clone that had none. Tells whether there is one now.
pub(super) fn join(session: &Session) -> Result<bool> {
    if session.store.tip()?.is_none() && session.store.home().is_some() {
        session.store.pull()?;
    }
    let has_joined = session.store.tip()?.is_some();
    if has_joined {
        connect(session);
    } else {
        ensure_no_map_elsewhere(session)?;
    }
    Ok(has_joined)
}

/// Keeps a fork's clone from starting a second map while another of its remotes has the project's.
pub(super) fn ensure_no_map_elsewhere(session: &Session) -> Result<()> {
    let (store, repo) = (&session.store, session.store.repo());
    let Some(label) = Home::remote_name(repo).filter(|_| repo.config("planr.remote").is_none()) else { return Ok(()) };
    let (home, map_ref) = store.home().map_or((&*label, MAP_REF), |home| (&home.remote, &home.map_ref));
    // Nobody asked for these remotes, so none may prompt or take long.
    let network = Network { timeout: Duration::from_secs(5), may_prompt: false, ..store.network() };
    let has_map = |other: &String| repo.refs_on(other, &[map_ref], network).is_ok_and(|refs| !refs.is_empty());
    let Some(other) = repo.remote_names().into_iter().filter(|it| it != home).find(has_map) else { return Ok(()) };
    let cause = format!("this project's map is on {other}; to start another on {home}, set planr.remote to {home}");
    Err(Error::not_found(cause).hint_command(format!(
        "git config planr.remote {} && {}",
        quoted(&other),
        command("init")
    )))
}

/// Makes plain git carry the map. Every command works without that, so a failure is only told.
pub(super) fn connect(session: &Session) {
    if session.setting().db.is_none()
        && let Err(error) = session.store.add_settings().and_then(|()| session.store.install_hooks())
    {
        session.notice(format!("plain git will not carry the map: {error}"));
    }
}
