//! The GitHub stand-in's GraphQL, which knows the client's operations by their names.

use serde_json::{Value, json};

use super::Canned;
use super::model::Model;

pub fn answer(model: &mut Model, request: &Value) -> Canned {
    let operation = request["query"].as_str().unwrap().split([' ', '(']).nth(1).unwrap();
    let variables = &request["variables"];
    let number = variables["id"].as_str().and_then(|id| id.strip_prefix("PR_")?.parse().ok()).unwrap_or(0);
    let node = match operation {
        "Protection" => {
            assert_eq!(variables["id"], "R_1");
            let rule = json!({
                "requiresSignatures": model.protected_by.contains(&"required_signatures"),
                "requiresLinearHistory": false,
                "requiresConversationResolution": model.protected_by.contains(&"conversations"),
            });
            let queue = model.requires("merge_queue").then(|| json!({ "id": "MQ_1" }));
            json!({ "mergeQueue": queue, "ref": { "refUpdateRule": rule } })
        }
        "Reviews" => {
            let threads: Vec<_> = model.threads.iter().map(|resolved| json!({ "isResolved": resolved })).collect();
            json!({ "reviewDecision": model.review_decision(number), "reviewThreads": { "nodes": threads } })
        }
        "Place" => json!({
            "merged": model.pulls[&number].merge_commit.is_some(),
            "isInMergeQueue": model.queue.contains(&number),
            "mergeQueue": { "entries": { "nodes": Vec::from_iter(model.queue.first().map(|id| json!({ "id": id }))) } },
            "timelineItems": { "nodes": Vec::from_iter(&model.pulls[&number].removal) },
        }),
        "Enqueue" if variables["head"] != model.head(&model.pulls[&number]) => return refusal("The head has moved"),
        "Enqueue" if model.mergeable_state(number) != "clean" => return refusal("Pull request is not mergeable"),
        "Enqueue" if !model.queue.contains(&number) => {
            model.queue.push(number);
            return Canned::ok(json!({ "data": { "enqueuePullRequest": { "clientMutationId": null } } }));
        }
        "Dequeue" if model.queue.contains(&number) => {
            model.remove_from_queue(number, "manual", None);
            return Canned::ok(json!({ "data": { "dequeuePullRequest": { "clientMutationId": null } } }));
        }
        _ => return refusal("That cannot be done"),
    };
    Canned::ok(json!({ "data": { "node": node } }))
}

fn refusal(message: &str) -> Canned {
    Canned::ok(json!({ "data": null, "errors": [{ "type": "UNPROCESSABLE", "message": message }] }))
}
