//! The event stream.

use std::io::{BufRead, BufReader, Lines};
use std::net::TcpStream;

use serde_json::Value;

use crate::server::{Client, Server, token};
use crate::support::{solo, team, text};

struct Stream {
    lines: Lines<BufReader<TcpStream>>,
    last_id: String,
}

impl Stream {
    fn open(client: &Client, query: &str) -> Self {
        let lines = BufReader::new(client.open("GET", &format!("/v1/events/stream{query}"))).lines();
        Self { lines, last_id: String::new() }
    }
}

/// The name of each named event, and the summary of each other.
impl Iterator for Stream {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let (mut name, mut data) = (None, Value::Null);
        loop {
            match self.lines.next()?.unwrap().split_once(": ") {
                Some(("id", id)) => self.last_id = id.to_owned(),
                Some(("event", event)) => name = Some(event.to_owned()),
                Some(("data", json)) => data = serde_json::from_str(json).unwrap(),
                None if !data.is_null() => return Some(name.unwrap_or_else(|| text(&data["summary"]))),
                _ => {}
            }
        }
    }
}

fn take(stream: &mut Stream, count: usize) -> Vec<String> {
    stream.take(count).collect()
}

#[test]
fn it_follows_the_cli_and_resumes_on_another_server() {
    let place = solo();
    place.create("Before");
    let server = Server::of(&place);
    let mut stream = Stream::open(&server.agent, "");
    assert_eq!(take(&mut stream, 1), ["ready"]);
    place.create("Seen");
    assert_eq!(take(&mut stream, 1), ["created: Seen"]);
    drop(server);

    place.create("Missed");
    place.json("pick missed");
    let server = Server::of(&place);
    let by_header = Stream::open(&server.agent.with("Last-Event-ID", &stream.last_id), "");
    for mut resumed in [by_header, Stream::open(&server.agent, &format!("?after={}", stream.last_id))] {
        assert_eq!(take(&mut resumed, 3), ["created: Missed", "picked", "ready"]);
    }
}

#[test]
fn an_id_that_is_gone_starts_over() {
    let place = solo();
    let server = Server::of(&place);
    for id in ["1".repeat(40), "1".repeat(64), "nonsense".to_owned(), place.git("rev-parse refs/planr/map:")] {
        let mut stream = Stream::open(&server.agent.with("Last-Event-ID", &id), "");
        assert_eq!(take(&mut stream, 2), ["reset", "ready"], "{id}");
        place.create("After");
        assert_eq!(take(&mut stream, 1), ["created: After"]);
    }
}

#[test]
fn a_plain_fetch_brings_a_teammates_older_events() {
    let [ada, bob] = team(["ada", "bob"]);
    bob.create("Older");
    ada.create("Newer");
    let server = Server::of(&ada);
    let mut stream = Stream::open(&server.agent, "");
    assert_eq!(take(&mut stream, 1), ["ready"]);
    bob.json("sync");
    ada.git("fetch -q");
    assert_eq!(take(&mut stream, 1), ["created: Older"]);
}

#[test]
fn it_ends_with_its_token() {
    let place = solo();
    let (server, token) = (Server::of(&place), token(&place, "read"));
    let mut stream = Stream::open(&server.agent.bearing(&token), "");
    assert_eq!(take(&mut stream, 1), ["ready"]);
    place.json(&format!("token revoke {token}"));
    place.create("Secret");
    assert_eq!(stream.next(), None);
}
