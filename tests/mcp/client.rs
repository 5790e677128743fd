//! The least of an MCP client: JSON-RPC, one message a line.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{PROGRAM, Place, text};

pub struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u64,
    /// Keeps the repository for as long as its server runs.
    _place: Place,
}

impl Client {
    pub fn of(place: &Place, role: &str) -> Self {
        Self::start(place, &[PROGRAM, "mcp", "--role", role].map(String::from))
    }

    pub fn start(place: &Place, argv: &[String]) -> Self {
        let mut command = place.command(&argv[0]);
        let mut server = command.args(&argv[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, replies, last_id: 0, _place: place.clone() };
        let me = json!({"name": "test", "version": "1"});
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me}));
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn write(&mut self, line: impl std::fmt::Display) {
        self.server.stdin.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Sends a request without waiting for its reply.
    pub fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
    }

    /// The next reply to a request.
    pub fn receive(&mut self) -> Value {
        let mut messages = (&mut self.replies).map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| !message["id"].is_null()).expect("the server ended")["result"].clone()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.receive()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.ask("tools/list", json!({}))["tools"].as_array().unwrap().clone()
    }

    /// The text of the reply to `words`, such as `item show`, and whether it is an error.
    pub fn raw(&mut self, words: &str, mut arguments: Value) -> (String, bool) {
        let (tool, action) = words.split_once(' ').unwrap();
        arguments["action"] = action.into();
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        (text(&result["content"][0]["text"]), result["isError"] == true)
    }

    #[track_caller]
    pub fn call(&mut self, words: &str, arguments: Value) -> Value {
        let (reply, is_error) = self.raw(words, arguments);
        assert!(!is_error, "{words}: {reply}");
        serde_json::from_str(&reply).unwrap()
    }

    #[track_caller]
    pub fn refused(&mut self, words: &str, arguments: Value, code: &str) -> Value {
        let (reply, is_error) = self.raw(words, arguments);
        let error = serde_json::from_str::<Value>(&reply).unwrap()["error"].take();
        assert!(is_error && error["code"] == code, "{words}: {reply}");
        error
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // `wait` closes the server's input, which must end it.
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}
