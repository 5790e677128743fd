//! The GitHub stand-in's operations.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::super::{OWNER, REQUIRED_CHECK, RUNNER, VISITOR};
use super::Canned;
use super::model::{Model, Pull};

pub struct Call<'a> {
    pub user: &'a str,
    pub method: &'a str,
    /// Within the repository.
    pub path: &'a str,
    pub query: &'a HashMap<String, String>,
    pub body: Value,
}

pub fn answer(model: &mut Model, call: &Call) -> Canned {
    let segments: Vec<_> =
        call.path.split('/').skip(1).map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let number = segments.get(1).and_then(|part| part.parse().ok()).filter(|number| model.pulls.contains_key(number));
    if call.method != "GET" && call.user == VISITOR || model.denied.iter().any(|part| call.path.contains(part)) {
        return Canned::problem(403, "Resource not accessible by personal access token");
    }
    Canned::ok(match (call.method, segments.as_slice(), number) {
        ("GET", [], _) => repository(model, call.user),
        ("GET", ["branches", name], _) if model.tip(name).is_some() => branch(name),
        ("GET", ["rules", "branches", "main"], _) => model.rules.clone().into(),
        ("GET", ["rules", "branches", _], _) => json!([]),
        ("GET", ["collaborators", OWNER, "permission"], _) => json!({ "permission": "admin" }),
        ("GET", ["collaborators", RUNNER, "permission"], _) => json!({ "permission": "write" }),
        ("GET", ["collaborators", VISITOR, "permission"], _) => json!({ "permission": "read" }),
        ("GET", ["commits", _, "statuses"], _) => model.list(call.path).iter().rev().cloned().collect(),
        ("GET", ["commits", _, "check-runs"], _) => {
            json!({ "total_count": model.list(call.path).len(), "check_runs": model.list(call.path) })
        }
        ("GET", ["check-runs", _, "annotations"] | ["deployments", ..], _) => model.list(call.path).into(),
        ("GET", ["actions", "runs"], _) => json!({ "workflow_runs": model.list(call.path) }),
        ("GET", ["actions", "runs", _, "jobs"], _) => json!({ "jobs": model.list(call.path) }),
        ("GET", ["actions", "jobs", job, "logs"], _) => {
            return Canned::problem(302, "Found").with("location", format!("{}/{job}?sig=signed", model.logs_url));
        }
        ("GET", ["issues", _, "events"], Some(_)) => model.list(call.path).into(),
        ("GET", ["pulls", _, "commits"], Some(number)) => model.commits(number).into_iter().map(commit).collect(),
        ("GET", ["issues"] | ["issues", _, "comments"] | ["issues", _, "dependencies", "blocked_by"], None) => {
            model.list(call.path).into()
        }
        ("GET", ["pulls"], _) => open_pulls(model, call.query),
        ("GET", ["pulls", _], Some(number)) => model.detail(number),
        ("GET", ["pulls", _, "reviews"] | ["pulls" | "issues", _, "comments"], Some(_)) => model.list(call.path).into(),
        ("POST", ["pulls"], _) => return create(model, &call.body),
        ("PATCH", ["pulls", _], Some(number)) if call.body["state"] == "closed" => {
            model.close(number);
            model.detail(number)
        }
        ("PATCH", ["pulls", _], Some(number)) => {
            model.pulls.get_mut(&number).unwrap().body = call.body["body"].as_str().unwrap().into();
            model.detail(number)
        }
        ("PUT", ["pulls", _, "merge"], Some(number)) => return merge(model, number, call),
        _ => return Canned::problem(404, "Not Found"),
    })
}

fn repository(model: &Model, user: &str) -> Value {
    json!({
        "owner": { "login": OWNER, "type": "User" },
        "node_id": "R_1",
        "archived": false,
        "permissions": { "admin": user == OWNER, "push": user != VISITOR, "pull": true },
        "allow_squash_merge": !model.squash_forbidden,
        "allow_merge_commit": true,
        "allow_rebase_merge": model.rebase_allowed,
    })
}

fn commit((id, is_signed): (String, bool)) -> Value {
    let verification = json!({ "verified": is_signed, "reason": if is_signed { "valid" } else { "unsigned" } });
    json!({ "sha": id, "commit": { "verification": verification } })
}

fn branch(name: &str) -> Value {
    let required = if name == "main" {
        let checks = [json!({ "context": REQUIRED_CHECK, "app_id": null })];
        json!({ "enforcement_level": "non_admins", "contexts": [REQUIRED_CHECK], "checks": checks })
    } else {
        json!({ "enforcement_level": "off", "contexts": [], "checks": [] })
    };
    json!({ "name": name, "protected": name == "main", "protection": { "required_status_checks": required } })
}

fn open_pulls(model: &Model, query: &HashMap<String, String>) -> Value {
    let matches = |pull: &Pull| {
        pull.is_open()
            && query.get("head").is_none_or(|head| !pull.from_fork && *head == format!("{OWNER}:{}", pull.branch))
            && query.get("base").is_none_or(|base| *base == pull.target)
    };
    model.pulls.iter().filter(|(_, pull)| matches(pull)).map(|(number, _)| model.summary(*number)).collect()
}

fn create(model: &mut Model, body: &Value) -> Canned {
    let (branch, target) = (body["head"].as_str().unwrap(), body["base"].as_str().unwrap());
    let invalid =
        |error| Canned { status: 422, ..Canned::ok(json!({ "message": "Validation Failed", "errors": [error] })) };
    if model.tip(branch).is_none() {
        return invalid(json!({ "resource": "PullRequest", "field": "head", "code": "invalid" }));
    }
    if model
        .pulls
        .values()
        .any(|pull| pull.is_open() && !pull.from_fork && pull.branch == branch && pull.target == target)
    {
        return invalid(
            json!({ "code": "custom", "message": format!("A pull request already exists for {OWNER}:{branch}.") }),
        );
    }
    let number = model.pulls.len() as u64 + 1;
    let body = body["body"].as_str().unwrap().into();
    model.pulls.insert(number, Pull { branch: branch.into(), target: target.into(), body, ..Pull::default() });
    Canned { status: 201, ..Canned::ok(model.detail(number)) }
}

fn merge(model: &mut Model, number: u64, call: &Call) -> Canned {
    let text = |field| call.body[field].as_str().unwrap_or_default();
    let (pull, method) = (&model.pulls[&number], text("merge_method"));
    if call.body.get("sha").is_some_and(|sha| *sha != model.head(pull)) {
        return Canned::problem(409, "Head branch was modified. Review and try the merge again.");
    }
    if method == "rebase" && !model.rebase_allowed || method == "squash" && model.squash_forbidden {
        return Canned::problem(405, "That kind of merge is not allowed on this repository.");
    }
    // Administrators pass the protection, as they do by default on GitHub.
    let state = model.mergeable_state(number);
    if !pull.is_open() || state == "dirty" || state != "clean" && call.user != OWNER {
        return Canned::problem(405, "Pull Request is not mergeable");
    }
    if model.requires("merge_queue") && call.user != OWNER {
        return Canned::problem(405, "Changes must be made through the merge queue");
    }
    let commit = match method {
        "rebase" => model.rebase(number),
        _ => Some(model.merge(number, method, &format!("{}\n\n{}", text("commit_title"), text("commit_message")))),
    };
    let Some(commit) = commit else { return Canned::problem(405, "This branch can't be rebased") };
    Canned::ok(json!({ "sha": commit, "merged": true, "message": "Pull Request successfully merged" }))
}
