//! The Agent Client Protocol, against a SCRIPTED agent in `sh` that does what real ones rarely do.

use std::time::Duration;

use git_planr::runner::agent::{Agent, Ending, Task, Turn};

use crate::workshop::{UNCONFINED, Workshop, making, wait_until, write};

/// `turn` is the test's own. It runs once the prompt has come.
const AGENT: &str = r#"
hear() { read -r heard || exit; id=$(printf %s "$heard" | sed -n 's/.*"id":\("[^"]*"\|[0-9]*\).*/\1/p'); }
reply() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$1}"; }
tell() { echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":'"$1}}"; }
say() { tell '{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}}'; }
spend() { tell '{"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"currency":"USD","amount":'"$1}}"; }
ask() { echo '{"jsonrpc":"2.0","id":7,"method":"'"$1"'","params":{"sessionId":"s"'"$2}}"; read -r answer; }
permit() {
  option() { echo '{"optionId":"'$1'","name":"","kind":"'$1'"}'; }
  ask session/request_permission ',"toolCall":{"toolCallId":"t","kind":"'$1'"},"options":['"$(option allow_always),$(option allow_once),$(option reject_once)]"
  echo "$1 $(printf %s "$answer" | sed 's/.*"optionId":"\([a-z_]*\)".*/\1/')" >&2
}
finish() { reply '"result":{"stopReason":"'${1:-end_turn}'"}'; sleep 600; }
echo 'A banner that is no message'
hear; reply '"result":{"protocolVersion":'${VERSION:-1}'}'
hear; reply '"result":{"sessionId":"s"}'
hear
"#;

fn agent(shop: &Workshop, turn: &str) -> String {
    let script = shop.root.path().join("agent.sh");
    write(&script, &format!("{AGENT}\n{turn}\n"));
    format!("acp sh {}", script.display())
}

#[test]
fn a_turn_ends_with_the_answer_and_counts_its_cost_once() {
    let shop = Workshop::new();
    let turn = r#"ask vendor/unknown; echo "$answer" >&2; spend 0.25; spend 0.5; say '{\"summary\": '; say '\"Did it\"}'; finish"#;
    let report = shop.run(&agent(&shop, turn), &making());
    assert!(matches!(&report.ending, Ending::Made { summary: Some(it), .. } if it == "Did it"), "{report:?}");
    assert_eq!(report.cost_usd, Some(0.5));
    assert!(shop.log().contains("-32601") && shop.log().contains("Did it"), "{}", shop.log());
}

#[test]
fn only_a_role_that_acts_is_permitted_to_and_never_for_good() {
    for (task, to_act) in [(making(), "allow_once"), (Task::plan("Greet"), "reject_once")] {
        let shop = Workshop::new();
        shop.run(&agent(&shop, "permit read; permit edit; permit execute; permit other; say {}; finish"), &task);
        let expected = format!("read allow_once\nedit {to_act}\nexecute {to_act}\nother {to_act}\n");
        // Its message comes by another pipe, and may fall between these lines.
        assert!(expected.lines().all(|line| shop.log().contains(line)), "{}", shop.log());
    }
}

#[test]
fn a_turn_that_does_not_end_well_says_why() {
    let shop = Workshop::new();
    for (turn, cause) in [
        ("finish max_tokens", "max_tokens"),
        ("finish unheard_of", "unheard_of"),
        ("echo Out of memory >&2; exit 3", "status 3: Out of memory"),
        ("say Nearly; exit 0", "before the end of its turn"),
        (r#"reply '"error":{"code":-32603,"message":"Failed","data":{"details":"Too long"}}'"#, "Failed: Too long"),
    ] {
        let ending = shop.run(&agent(&shop, turn), &making()).ending;
        assert!(matches!(&ending, Ending::Crashed { why } if why.contains(cause)), "{turn}: {ending:?}");
    }
    let limited = agent(&shop, "say 'Error: Busy (HTTP 429). Retry after 90s.'; finish");
    assert_eq!(shop.run(&limited, &making()).ending, Ending::RateLimited { seconds: 90 });
}

#[test]
fn a_stop_a_timeout_and_the_limit_on_cost_end_the_turn() {
    let (shop, task) = (Workshop::new(), making());
    let agent = Agent::parse(&agent(&shop, "spend 2; touch began; sleep 600")).unwrap();
    let ending = agent.run(&Turn { max_cost_usd: Some(1.0), ..shop.turn(&task) }).unwrap().ending;
    assert!(matches!(&ending, Ending::Crashed { why } if why.contains("limit on cost")), "{ending:?}");
    let ending = agent.run(&Turn { timeout: Duration::from_millis(300), ..shop.turn(&task) }).unwrap().ending;
    assert_eq!(ending, Ending::TimedOut);

    let _ = std::fs::remove_file(shop.checkout.join("began"));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until(|| shop.checkout.join("began").exists());
            shop.stop.raise();
        });
        assert_eq!(agent.run(&shop.turn(&task)).unwrap().ending, Ending::Stopped);
    });
}

#[test]
fn preflight_tells_what_does_not_speak_the_protocol() {
    let shop = Workshop::new();
    let speaking = agent(&shop, "exit 1");
    Agent::parse(&speaking).unwrap().preflight(&UNCONFINED).unwrap();
    for (setting, cause) in [
        ("acp", "needs the command"),
        ("acp no-such-agent --acp", "no-such-agent: not found"),
        ("acp echo Usage", "does not speak the Agent Client Protocol"),
        (&speaking.replace("acp sh", "acp VERSION=9 sh"), "version"),
    ] {
        let error = Agent::parse(setting).unwrap().preflight(&UNCONFINED).unwrap_err().to_string();
        assert!(error.contains(cause), "{setting}: {error}");
    }
}
