//! What a branch demands. Its rulesets and the older branch protection both apply.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::Node;
use crate::runner::forge::checks::Required;
use crate::runner::forge::error::if_visible;
use crate::runner::forge::host::Rules;
use crate::runner::forge::http::{Api, escape, lock};
use crate::runner::forge::{MergeMethod, Result, wire};

/// GraphQL has no ETags, so every poll would count against its limit.
const PROTECTION_KEPT: Duration = Duration::from_secs(60);

/// Over REST, only an administrator sees these.
const PROTECTION: &str = "query Protection($id: ID!, $branch: String!, $ref: String!) {
  node(id: $id) { ... on Repository {
    mergeQueue(branch: $branch) { id }
    ref(qualifiedName: $ref) {
      refUpdateRule { requiresSignatures requiresLinearHistory requiresConversationResolution }
    }
  } }
}";

pub fn read(api: &Api, target: &str, protections: &Protections) -> Result<Rules> {
    let branch: Branch = api.get(&format!("/branches/{}", escape(target)))?;
    let required = branch.protection.and_then(|protection| protection.required_status_checks);
    let mut rules = Rules { checks: required.unwrap_or_default().into_list(), ..Rules::default() };
    if branch.protected {
        protections.of(api, target)?.add_to(&mut rules);
    }
    // Older servers have no rulesets, and nor do private repositories on the free plan.
    for rule in if_visible(api.list::<Rule>(&format!("/rules/branches/{}", escape(target))))?.unwrap_or_default() {
        rule.add_to(&mut rules);
    }
    if rules.signatures {
        // GitHub cannot sign the commits that it rebases.
        rules.banned_methods.push(MergeMethod::Rebase);
    }
    Ok(rules)
}

/// What was last learnt of each branch's protection, and when.
#[derive(Default)]
pub struct Protections(Mutex<HashMap<String, (Instant, Protected)>>);

impl Protections {
    fn of(&self, api: &Api, target: &str) -> Result<Protected> {
        if let Some((_, known)) = lock(&self.0).get(target).filter(|(at, _)| at.elapsed() < PROTECTION_KEPT) {
            return Ok(known.clone());
        }
        let id = api.get::<wire::Repository>("")?.node_id;
        let variables = json!({ "id": id, "branch": target, "ref": format!("refs/heads/{target}") });
        let found = if_visible(api.query::<Node<Protected>>(PROTECTION, variables))?;
        let protected = found.map(|found| found.node).unwrap_or_default();
        lock(&self.0).insert(target.into(), (Instant::now(), protected.clone()));
        Ok(protected)
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Protected {
    merge_queue: Option<serde_json::Value>,
    #[serde(rename = "ref")]
    branch: Option<Ref>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ref {
    ref_update_rule: Option<RefUpdateRule>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RefUpdateRule {
    requires_signatures: bool,
    requires_linear_history: bool,
    requires_conversation_resolution: bool,
}

impl Protected {
    fn add_to(self, rules: &mut Rules) {
        let rule = self.branch.and_then(|branch| branch.ref_update_rule).unwrap_or_default();
        rules.has_queue |= self.merge_queue.is_some();
        rules.signatures |= rule.requires_signatures;
        rules.resolved_conversations |= rule.requires_conversation_resolution;
        rules.banned_methods.extend(rule.requires_linear_history.then_some(MergeMethod::Merge));
    }
}

#[derive(Deserialize)]
struct Branch {
    #[serde(default)]
    protected: bool,
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
    required_status_checks: Option<RequiredChecks>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RequiredChecks {
    enforcement_level: Option<String>,
    contexts: Vec<String>,
    checks: Vec<Check>,
}

impl RequiredChecks {
    /// Where a server sends `checks`, that repeats `contexts` and adds the apps.
    fn into_list(self) -> Vec<Required> {
        if self.enforcement_level.as_deref() == Some("off") {
            Vec::new()
        } else if self.checks.is_empty() {
            self.contexts.into_iter().map(|name| Required::named(name, None)).collect()
        } else {
            self.checks.into_iter().map(Required::from).collect()
        }
    }
}

#[derive(Deserialize)]
struct Check {
    context: String,
    #[serde(alias = "integration_id")]
    app_id: Option<i64>,
}

impl From<Check> for Required {
    fn from(check: Check) -> Self {
        Self::named(check.context, check.app_id)
    }
}

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    required_status_checks: Vec<Check>,
    required_approving_review_count: usize,
    require_code_owner_review: bool,
    required_review_thread_resolution: bool,
    allowed_merge_methods: Option<Vec<String>>,
    required_deployment_environments: Vec<String>,
    workflows: Vec<Workflow>,
    code_scanning_tools: Vec<Scanner>,
}

#[derive(Deserialize)]
struct Workflow {
    path: String,
}

#[derive(Deserialize)]
struct Scanner {
    tool: String,
}

impl Rule {
    fn add_to(self, rules: &mut Rules) {
        let given = self.parameters;
        rules.checks.extend(given.required_status_checks.into_iter().map(Required::from));
        rules.approvals = rules.approvals.max(given.required_approving_review_count);
        rules.resolved_conversations |= given.required_review_thread_resolution;
        rules.environments.extend(given.required_deployment_environments);
        rules.workflows.extend(given.workflows.into_iter().map(|workflow| workflow.path));
        let scanners = given.code_scanning_tools.iter().map(|scanner| format!("code scanning by {}", scanner.tool));
        rules.unverifiable.extend(scanners);
        rules.unverifiable.extend(given.require_code_owner_review.then(|| "a code owner's approval".into()));
        if let Some(allowed) = given.allowed_merge_methods {
            let banned = MergeMethod::ALL.into_iter().filter(|method| !allowed.contains(&method.to_string()));
            rules.banned_methods.extend(banned);
        }
        match self.kind.as_str() {
            "required_linear_history" => rules.banned_methods.push(MergeMethod::Merge),
            "required_signatures" => rules.signatures = true,
            "merge_queue" => rules.has_queue = true,
            "license_compliance_scanning" => rules.unverifiable.push("license compliance scanning".into()),
            "update" => rules.unverifiable.push("a merge by someone who may bypass its rules".into()),
            _ => {}
        }
    }
}
