//! Whether an outcome's brief is true: the verifier, the runner's own evidence, and further rounds.

mod evidence;
mod rounds;
mod runners;

use std::fs;

use serde_json::{Value, json};

use crate::world::{CHECK, Project};

/// Each criterion is the name of a file that should exist. A further round plans `b`, and the next one `c`.
const SCRIPT: &str = r#"
claim() { printf '{"statement": "%s", "met": %s, "run": "%s"}' "$1" "$2" "$3"; }
assess() {
  for file in $(cat "$WORLD/criteria"); do
    [ -e "$file.txt" ] && met=true || met=false
    claim "$file" $met "cat $file.txt"
    echo
  done | paste -s -d, - | sed "s/.*/{\"criteria\": [&], \"cost_usd\": ${1:-null}}/" >"$PLANR_RESULT"
}
extend() { result '{"issues": [{"title": "'"$1"'", "body": "Do it.", "done": "It is done."}]}'; }
verifier() { assess; }
planner() { case $turn in 1) cp "$WORLD/plan.json" "$PLANR_RESULT" ;; 2) extend b ;; *) extend c ;; esac; }
"#;

/// Its planner proposes `issues`, and holds them to `criteria`. Nothing lands unasked unless `rules` say so.
fn project(rules: &str, script: &str, issues: &[&str], criteria: &[&str]) -> Project {
    let project = Project::with_rules(&format!("{rules}\n{CHECK}"), &format!("{SCRIPT}{script}"));
    let issues = issues.iter().map(|title| json!({"title": title, "body": "Do it.", "done": "It is done."}));
    let plan = json!({"issues": Vec::from_iter(issues), "acceptance": criteria});
    fs::write(project.path("plan.json"), plan.to_string()).unwrap();
    fs::write(project.path("criteria"), criteria.join(" ")).unwrap();
    project
}

impl Project {
    /// The exit status of a command, and all that it printed.
    fn ending(&self, args: &[&str]) -> (i32, String) {
        let mut started = self.start(args);
        (started.exit_code().unwrap(), started.output())
    }

    fn go(&self) -> (i32, String) {
        self.ending(&["go", "--yes", "Goal"])
    }

    fn open(&self, options: &[&str]) {
        self.json(&["outcome", "new", "Goal"]);
        self.json(&[&["outcome", "apply", "goal", "--assign"], options].concat());
    }

    #[track_caller]
    fn assert_result(&self, result: &str, detail: &str) -> Value {
        let outcome = self.outcome();
        let has_detail = outcome["detail"].as_str().unwrap_or_default().contains(detail);
        assert!(outcome["result"] == result && has_detail, "{outcome:#}");
        outcome
    }

    fn needs(&self, kind: &str) -> Vec<Value> {
        let inbox = self.json(&["inbox"]);
        inbox["inbox"].as_array().unwrap().iter().filter(|need| need["kind"] == kind).cloned().collect()
    }
}
