//! A real Gitea with a database of its own. `PLANR_TEST_GITEA` names the program, else it is `gitea` on the path.

use std::collections::BTreeMap;
use std::fs::File;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};

use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;
use ureq::http::Request;

use super::{
    Checkout, OWNER, Protection, REPOSITORY, REQUIRED_CHECK, RUNNER, TestForge, VISITOR, Verdict, eventually,
    sealed_environment,
};

pub struct Gitea {
    server: Child,
    port: u16,
    tokens: BTreeMap<&'static str, String>,
    agent: Agent,
    home: TempDir,
}

impl Gitea {
    /// The server's lists have this many entries a page, so that a small test crosses pages.
    pub const PAGE_SIZE: usize = 3;

    pub fn start() -> Self {
        let home = TempDir::new().unwrap();
        // Held until the server starts, so that no other test is given the port meanwhile.
        let reserved = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = reserved.local_addr().unwrap().port();
        std::fs::write(home.path().join("app.ini"), configuration(port)).unwrap();
        administer(home.path(), &["migrate"]);
        let tokens = [OWNER, RUNNER, VISITOR].map(|user| (user, create_user(home.path(), user))).into();
        let log = File::create(home.path().join("server.log")).unwrap();
        drop(reserved);
        let server = program(home.path()).arg("web").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let mut gitea = Self { server, port, tokens, agent, home };
        gitea.wait_until_up();
        gitea.create_repository();
        gitea
    }

    fn wait_until_up(&mut self) {
        eventually("Gitea to start", || {
            let log = || std::fs::read_to_string(self.home.path().join("server.log")).unwrap();
            assert!(self.server.try_wait().unwrap().is_none(), "Gitea ended: {}", log());
            self.agent.get(format!("{}/api/v1/version", self.url())).call().ok()
        });
    }

    fn create_repository(&self) {
        self.api(OWNER, "POST", "/user/repos", json!({ "name": "greeter", "private": true, "default_branch": "main" }));
        for (user, permission) in [(RUNNER, "write"), (VISITOR, "read")] {
            self.repository(OWNER, "PUT", &format!("/collaborators/{user}"), json!({ "permission": permission }));
        }
        Checkout::seed(&self.remote());
        eventually("the first push to be seen", || {
            (self.repository(OWNER, "GET", "", Value::Null)["empty"] == false).then_some(())
        });
        let rule =
            json!({ "rule_name": "main", "enable_status_check": true, "status_check_contexts": [REQUIRED_CHECK] });
        self.repository(OWNER, "POST", "/branch_protections", rule);
    }

    /// Calls the API as `user`, and panics unless that succeeds.
    #[track_caller]
    pub fn api(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        self.try_api(user, method, path, &body).unwrap_or_else(|error| panic!("{method} {path}: {error}"))
    }

    /// The same, with a path within the repository.
    #[track_caller]
    pub fn repository(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        self.api(user, method, &format!("/repos/{REPOSITORY}{path}"), body)
    }

    fn try_api(&self, user: &str, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/api/v1{path}", self.url()))
            .header("authorization", format!("token {}", self.token(user)))
            .header("content-type", "application/json");
        let mut response = self.agent.run(request.body(body.to_string()).unwrap()).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        if response.status().is_success() { Ok(serde_json::from_str(&text).unwrap_or_default()) } else { Err(text) }
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

impl TestForge for Gitea {
    fn kind(&self) -> &'static str {
        "gitea"
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    fn token_variable(&self) -> &'static str {
        "GITEA_TOKEN"
    }

    fn token(&self, user: &str) -> String {
        self.tokens[user].clone()
    }

    fn remote(&self) -> String {
        format!("http://{RUNNER}:{}@127.0.0.1:{}/{REPOSITORY}.git", self.token(RUNNER), self.port)
    }

    fn protect(&self, protection: Protection) {
        let rule = json!({ "required_approvals": protection.approvals, "block_on_outdated_branch": protection.must_be_current });
        self.repository(OWNER, "PATCH", "/branch_protections/main", rule);
    }

    fn forbid_squash(&self) {
        self.repository(OWNER, "PATCH", "", json!({ "has_pull_requests": true, "allow_squash_merge": false }));
    }

    fn set_status(&self, commit: &str, name: &str, state: &str) {
        let status = json!({
            "context": name,
            "state": state,
            "description": format!("{name} says {state}"),
            "target_url": format!("https://ci.example/{name}"),
        });
        self.repository(OWNER, "POST", &format!("/statuses/{commit}"), status);
    }

    fn comment(&self, number: u64, user: &str, body: &str) {
        self.repository(user, "POST", &format!("/issues/{number}/comments"), json!({ "body": body }));
    }

    fn review(&self, number: u64, user: &str, verdict: Verdict, body: &str, on_line: Option<(&str, &str)>) {
        let event = match verdict {
            Verdict::Approve => "APPROVED",
            Verdict::RequestChanges => "REQUEST_CHANGES",
            Verdict::Comment => "COMMENT",
            Verdict::Draft => "PENDING",
        };
        let comments =
            Vec::from_iter(on_line.map(|(path, body)| json!({ "path": path, "body": body, "new_position": 1 })));
        let review = json!({ "event": event, "body": body, "comments": comments });
        self.repository(user, "POST", &format!("/pulls/{number}/reviews"), review);
    }

    fn merge_by_hand(&self, number: u64) {
        let path = format!("/repos/{REPOSITORY}/pulls/{number}/merge");
        eventually("a merge", || {
            self.try_api(OWNER, "POST", &path, &json!({ "Do": "merge", "force_merge": true })).ok()
        });
    }

    fn close_by_hand(&self, number: u64) {
        self.repository(OWNER, "PATCH", &format!("/pulls/{number}"), json!({ "state": "closed" }));
    }

    fn open_issue(&self) -> u64 {
        self.repository(OWNER, "POST", "/issues", json!({ "title": "It does not greet" }))["number"].as_u64().unwrap()
    }

    fn is_issue_closed(&self, number: u64) -> bool {
        self.repository(OWNER, "GET", &format!("/issues/{number}"), Value::Null)["state"] == "closed"
    }

    fn open_pulls(&self) -> Vec<(u64, String)> {
        let page = |page| self.repository(OWNER, "GET", &format!("/pulls?state=open&page={page}"), Value::Null);
        let pages = (1..).map(|number| page(number).as_array().unwrap().clone());
        (pages.take_while(|pulls| !pulls.is_empty()).flatten())
            .map(|pull| (pull["number"].as_u64().unwrap(), pull["head"]["sha"].as_str().unwrap().into()))
            .collect()
    }
}

fn program(home: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("PLANR_TEST_GITEA").unwrap_or("gitea".into()));
    command.env_clear().envs(sealed_environment()).env("HOME", home).env("USER", "git");
    command.arg("--work-path").arg(home).arg("--config").arg(home.join("app.ini"));
    command
}

fn administer(home: &Path, args: &[&str]) -> String {
    let output = program(home).args(args).output().expect("gitea is not installed; .ci/suites/forge installs it");
    assert!(output.status.success(), "gitea {args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Returns the user's token.
fn create_user(home: &Path, user: &str) -> String {
    let (name, email) = (format!("--username={user}"), format!("--email={user}@example.invalid"));
    let options = ["--random-password", "--must-change-password=false", "--access-token"];
    let printed = administer(home, &[&["admin", "user", "create", &name, &email], &options[..]].concat());
    let line = printed.lines().find(|line| line.starts_with("Access token")).unwrap();
    line.split_whitespace().last().unwrap().into()
}

/// Everything that would reach beyond loopback is off.
fn configuration(port: u16) -> String {
    let page_size = Gitea::PAGE_SIZE;
    format!(
        "# CI containers have no other user.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = {page_size}
DEFAULT_PAGING_NUM = {page_size}
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
"
    )
}
