//! A running `git planr serve`, and a client that sends exactly what it is told to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::{PROGRAM, Place, text};

pub struct Server {
    process: Child,
    pub started: Value,
    pub host: String,
    /// A client with a write token.
    pub agent: Client,
}

#[derive(Clone)]
pub struct Client {
    host: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

pub fn token(place: &Place, role: &str) -> String {
    text(&place.json(&format!("token new --role {role}"))["token"])
}

impl Server {
    pub fn of(place: &Place) -> Self {
        Self::with(place, &[])
    }

    pub fn with(place: &Place, arguments: &[&str]) -> Self {
        let mut command = place.command(PROGRAM);
        let mut process =
            command.args(["serve", "--json", "--port", "0"]).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        let host = started["url"].as_str().unwrap_or_else(|| panic!("{line}")).replace("http://", "");
        let stranger = Client { host: host.clone(), headers: vec![("Host".to_owned(), host.clone())] };
        Self { process, started, host, agent: stranger.bearing(&token(place, "write")) }
    }

    pub fn stranger(&self) -> Client {
        self.agent.without("Authorization")
    }

    pub fn sign_in_path(&self) -> String {
        text(&self.started["sign_in"]).replace(&text(&self.started["url"]), "")
    }

    pub fn person(&self) -> Client {
        self.stranger().bearing(&text(&self.stranger().send("POST", &self.sign_in_path(), "").ok()["token"]))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Client {
    pub fn without(&self, name: &str) -> Self {
        Self { headers: self.headers.iter().filter(|(it, _)| it != name).cloned().collect(), ..self.clone() }
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.without(name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn bearing(&self, token: &str) -> Self {
        self.with("Authorization", &format!("Bearer {token}"))
    }

    /// Sends the head alone. HTTP/1.0 has the answer come without chunks.
    pub fn open(&self, method: &str, path: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n").as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        let mut stream = self.with("Content-Length", &body.len().to_string()).open(method, path);
        stream.write_all(body.as_bytes()).unwrap();
        Reply::from(stream)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, &body.to_string())
    }
}

impl From<TcpStream> for Reply {
    fn from(stream: TcpStream) -> Self {
        let mut stream = BufReader::new(stream);
        let lines = (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n");
        let mut reply = Self { status: head[9..12].parse().unwrap(), head, body: String::new() };
        let length = reply.header("content-length").map_or(u64::MAX, |length| length.parse().unwrap());
        stream.take(length).read_to_string(&mut reply.body).unwrap();
        reply
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.json()
    }

    #[track_caller]
    pub fn page(self) -> String {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    /// The message of an error that must have this status and code.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> String {
        assert_eq!((self.status, self.json()["error"]["code"].as_str()), (status, Some(code)), "{}", self.body);
        text(&self.json()["error"]["message"])
    }
}
