//! A stand-in for the models' APIs on loopback. No model is behind it: a script says what each reply is.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Reply {
    Text(String),
    /// A tool's name, with `namespace/` before it for Codex, and its input.
    Call(String, Value),
    /// A status, a `Retry-After` in seconds and a body.
    Refusal(u16, u32, Value),
}

/// Chooses the reply from the request and the number of tool results since its last prompt.
type Script = dyn Fn(&str, usize) -> Reply + Send + Sync;

pub struct Model {
    script: Mutex<Arc<Script>>,
    requests: Mutex<Vec<String>>,
    replies: AtomicUsize,
}

impl Model {
    pub fn serve(listener: TcpListener) -> Arc<Self> {
        let unscripted: Arc<Script> = Arc::new(|_, _| Reply::Refusal(400, 0, json!({})));
        let model = Arc::new(Self { script: Mutex::new(unscripted), requests: Mutex::default(), replies: 0.into() });
        let served = model.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let model = served.clone();
                thread::spawn(move || model.answer(&stream));
            }
        });
        model
    }

    pub fn follow(&self, script: impl Fn(&str, usize) -> Reply + Send + Sync + 'static) {
        *self.script.lock().unwrap() = Arc::new(script);
        self.requests.lock().unwrap().clear();
    }

    /// The bodies of all requests for a reply since the script was set.
    pub fn heard(&self) -> String {
        self.requests.lock().unwrap().join("\n")
    }

    fn answer(&self, mut stream: &TcpStream) -> Option<()> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = String::new();
        reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;

        let (marker, events): (_, fn(&Reply, usize) -> Vec<Value>) = match head.first()?.split([' ', '?']).nth(1)? {
            "/v1/messages" => (r#""type":"tool_result""#, anthropic),
            "/v1/responses" => (r#""type":"function_call_output""#, openai),
            path if path.ends_with(":streamGenerateContent") => (r#""functionResponse":"#, google),
            // This is the programs' proxy too, so a request for any other host ends here.
            _ => return stream.write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n").ok(),
        };
        let step = last_prompt(&body).matches(marker).count();
        // Ids must differ throughout a conversation, which may have had calls that were interrupted.
        let id = self.replies.fetch_add(1, Ordering::Relaxed);
        let script = self.script.lock().unwrap().clone();
        let reply = script(&body, step);
        self.requests.lock().unwrap().push(body);
        let (status, headers, body) = match reply {
            Reply::Refusal(status, seconds, body) => {
                (status, format!("Content-Type: application/json\r\nRetry-After: {seconds}"), body.to_string())
            }
            reply => (200, "Content-Type: text/event-stream".into(), events(&reply, id).iter().map(frame).collect()),
        };
        let length = body.len();
        write!(
            stream,
            "HTTP/1.1 {status} -\r\n{headers}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        )
        .ok()
    }
}

/// A request from the start of the runner's latest prompt on. A continued conversation has earlier ones.
pub fn last_prompt(request: &str) -> &str {
    &request[request.rfind("# You are the ").unwrap_or(0)..]
}

fn frame(event: &Value) -> String {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
    format!("{}data: {event}\n\n", name.unwrap_or_default())
}

/// Every reply counts as 100 tokens in and 10 out.
pub const TOKENS_PER_REPLY: u64 = 110;

fn anthropic(reply: &Reply, id: usize) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Call(name, input) => (
            json!({"type": "tool_use", "id": format!("call_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Reply::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Reply::Refusal(..) => unreachable!(),
    };
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "claude-sonnet-4-5",
        "content": [], "usage": {"input_tokens": 100, "output_tokens": 0},
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(reply: &Reply, id: usize) -> Vec<Value> {
    let item = match reply {
        Reply::Call(name, input) => {
            let (namespace, name) = name.split_once('/').map_or((None, &**name), |(space, name)| (Some(space), name));
            json!({
                "type": "function_call", "call_id": format!("call_{id}"), "namespace": namespace, "name": name,
                "arguments": input.to_string(),
            })
        }
        Reply::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Refusal(..) => unreachable!(),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
    vec![
        json!({"type": "response.created", "response": {"id": "response"}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": "response", "usage": usage}}),
    ]
}

fn google(reply: &Reply, _id: usize) -> Vec<Value> {
    let event = |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    let mut events = match reply {
        Reply::Call(name, input) => vec![event(json!({"functionCall": {"name": name, "args": input}}))],
        Reply::Text(text) => text.split_inclusive(' ').map(|piece| event(json!({"text": piece}))).collect(),
        Reply::Refusal(..) => unreachable!(),
    };
    let last = events.last_mut().unwrap();
    last["candidates"][0]["finishReason"] = json!("STOP");
    last["usageMetadata"] = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110});
    events
}
