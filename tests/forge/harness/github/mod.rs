//! A STAND-IN for GitHub Enterprise, written from GitHub's docs and API description, and never compared with the live
//! service.
//!
//! It serves the calls that the client makes, over a real bare repository that git reaches by its path. A second
//! server has the logs of jobs. Its merge queue moves only when a test says so.

mod graphql;
mod model;
mod routes;
mod rules;
mod server;

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use self::model::Model;
pub use self::server::Canned;
use super::{Checkout, OWNER, Protection, REPOSITORY, TestForge, Verdict, git};

pub struct GitHubStandIn {
    model: Arc<Mutex<Model>>,
    url: String,
    _server: Runtime,
    _home: TempDir,
}

impl GitHubStandIn {
    pub fn start() -> Self {
        let home = TempDir::new().unwrap();
        let bare = home.path().join(format!("{REPOSITORY}.git"));
        git(home.path(), &["init", "--bare", "--initial-branch=main", bare.to_str().unwrap()]);
        Checkout::seed(bare.to_str().unwrap());
        // Git refuses a push to a ref that is hidden from pushes, while fetches still see it.
        git(&bare, &["config", "receive.hideRefs", "refs/heads/main"]);
        let model = Arc::new(Mutex::new(Model { bare, ..Model::default() }));
        let (server, url) = server::start(model.clone());
        Self { model, url, _server: server, _home: home }
    }

    /// For what only GitHub has, and to see what was asked of it.
    pub fn model(&self) -> MutexGuard<'_, Model> {
        self.model.lock().unwrap()
    }

    /// Gives `reply` once, to the next request whose method and path start with `request`, such as `GET /pulls`.
    pub fn answer_once(&self, request: &str, reply: Canned) {
        self.model().canned.push((request.into(), reply));
    }

    /// Without a conclusion the run is in progress. Returns its id.
    pub fn add_check_run(&self, commit: &str, name: &str, app: u64, conclusion: Option<&str>) -> usize {
        let run = json!({
            "name": name,
            "app": { "id": app, "slug": "linter" },
            "status": if conclusion.is_some() { "completed" } else { "in_progress" },
            "conclusion": conclusion,
            "output": { "title": "2 problems", "summary": "See the log" },
        });
        self.model().append(&format!("/commits/{commit}/check-runs"), run)
    }

    /// A job of Actions, whose run has no text. What it printed is in its log alone. Returns its id.
    pub fn fail_job(&self, commit: &str, name: &str, printed: &str) -> usize {
        const EXIT: &str = "Process completed with exit code 1.";
        let run = json!({
            "name": name,
            "app": { "id": 15368, "slug": "github-actions" },
            "status": "completed",
            "conclusion": "failure",
            "output": { "title": null, "summary": null, "text": null, "annotations_count": 1 },
        });
        let mut model = self.model();
        let id = model.append(&format!("/commits/{commit}/check-runs"), run);
        let annotation =
            json!({ "path": ".github", "start_line": 1, "annotation_level": "failure", "title": "", "message": EXIT });
        model.append(&format!("/check-runs/{id}/annotations"), annotation);
        let log = format!("{printed}\n##[error]{EXIT}\nPost job cleanup.\nCleaning up orphan processes");
        model.logs.insert(id, log.lines().map(|line| format!("2026-03-10T08:00:00.1234567Z {line}\n")).collect());
        id
    }
}

fn user(login: &str) -> Value {
    json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })
}

impl TestForge for GitHubStandIn {
    fn kind(&self) -> &'static str {
        "github"
    }

    fn url(&self) -> String {
        self.url.clone()
    }

    fn token_variable(&self) -> &'static str {
        "GH_ENTERPRISE_TOKEN"
    }

    fn token(&self, user: &str) -> String {
        format!("token-of-{user}")
    }

    fn remote(&self) -> String {
        self.model().bare.to_str().unwrap().into()
    }

    fn protect(&self, protection: Protection) {
        self.model().protection = protection;
    }

    fn forbid_squash(&self) {
        self.model().squash_forbidden = true;
    }

    fn allow_rebase(&self) {
        self.model().rebase_allowed = true;
    }

    fn set_status(&self, commit: &str, name: &str, state: &str) {
        let status = json!({
            "context": name,
            "state": state,
            "description": format!("{name} says {state}"),
            "target_url": format!("https://ci.example/{name}"),
        });
        self.model().append(&format!("/commits/{commit}/statuses"), status);
    }

    fn comment(&self, number: u64, login: &str, body: &str) {
        self.model().append(&format!("/issues/{number}/comments"), json!({ "user": user(login), "body": body }));
    }

    fn review(&self, number: u64, login: &str, verdict: Verdict, body: &str, on_line: Option<(&str, &str)>) {
        let state = match verdict {
            Verdict::Approve => "APPROVED",
            Verdict::RequestChanges => "CHANGES_REQUESTED",
            Verdict::Comment => "COMMENTED",
            Verdict::Draft => "PENDING",
        };
        let mut model = self.model();
        let review = json!({ "user": user(login), "state": state, "body": body });
        let id = model.append(&format!("/pulls/{number}/reviews"), review);
        if let Some((path, body)) = on_line {
            let comment =
                json!({ "user": user(login), "body": body, "path": path, "line": 1, "pull_request_review_id": id });
            model.append(&format!("/pulls/{number}/comments"), comment);
        }
    }

    fn merge_by_hand(&self, number: u64) {
        self.model().merge(number, "merge", &format!("Merged by {OWNER}"));
    }

    fn close_by_hand(&self, number: u64) {
        self.model().close(number);
    }

    fn open_issue(&self) -> u64 {
        let mut model = self.model();
        let number = 100 + model.issues.len() as u64;
        model.issues.insert(number, false);
        number
    }

    fn is_issue_closed(&self, number: u64) -> bool {
        self.model().issues[&number]
    }

    fn open_pulls(&self) -> Vec<(u64, String)> {
        let model = self.model();
        model
            .pulls
            .iter()
            .filter(|(_, pull)| pull.is_open())
            .map(|(number, pull)| (*number, model.head(pull)))
            .collect()
    }
}
