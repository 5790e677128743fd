//! Sharing over HTTP with a password, served by `git http-backend` on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::prompts::*;
use crate::support::*;

/// Serves the world's remote to the user `ann` with the password `secret`. Tells its URL.
fn serve(world: &World) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, root) = (format!("http://{}/remote.git", listener.local_addr().unwrap()), world.path().to_owned());
    std::thread::spawn(move || listener.incoming().for_each(|stream| drop(answer(&root, &stream.unwrap()))));
    url
}

fn answer(root: &std::path::Path, mut stream: &TcpStream) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = || head.iter().filter_map(|line| line.split_once(": "));
    let header = |name: &str| fields().find(|(it, _)| it.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value);
    let mut body = vec![0; header("Content-Length").parse().unwrap_or(0)];
    reader.read_exact(&mut body)?;
    if header("Authorization") != format!("Basic {}", BASE64_STANDARD.encode("ann:secret")) {
        return stream.write_all(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"test\"\r\n\r\n");
    }
    let request: Vec<_> = head[0].split(' ').collect();
    let (path, query) = request[1].split_once('?').unwrap_or((request[1], ""));
    let mut git = std::process::Command::new("git");
    git.arg("http-backend").env_clear().env("PATH", std::env::var("PATH").unwrap()).env("GIT_PROJECT_ROOT", root);
    git.envs([("GIT_HTTP_EXPORT_ALL", "1"), ("REMOTE_USER", "ann"), ("REQUEST_METHOD", request[0])]);
    git.envs([("PATH_INFO", path), ("QUERY_STRING", query), ("CONTENT_TYPE", header("Content-Type"))]);
    git.envs([("HTTP_CONTENT_ENCODING", header("Content-Encoding")), ("GIT_PROTOCOL", header("Git-Protocol"))]);
    let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    git.stdin.take().unwrap().write_all(&body)?;
    stream.write_all(&[b"HTTP/1.0 200 OK\r\n", &git.wait_with_output()?.stdout[..]].concat())
}

fn store_password(place: &Place, url: &str, password: &str) {
    place.write(".git/passwords", url.replace("//", &format!("//ann:{password}@")) + "\n");
    place.git("config credential.helper 'store --file .git/passwords'");
}

#[test]
fn a_credential_helper_opens_the_remote_to_sync_picks_and_hooks() {
    let world = World::new();
    let url = serve(&world);
    shares_between(["ann", "bob"].map(|name| {
        let place = world.clone_as(name);
        place.git(&format!("remote set-url origin {url}"));
        store_password(&place, &url, "secret");
        place
    }));
}

#[test]
#[ignore = "needs script"]
fn without_the_password_only_a_person_at_a_terminal_is_asked() {
    let [ann] = team(["ann"]);
    let url = serve(&ann.world);
    ann.git(&format!("remote set-url origin {url}"));
    let ann = with_dialogs(&ann, "case $1 in User*) echo ann ;; *) echo secret ;; esac");
    asks_nothing(&ann);
    store_password(&ann, &url, "wrong");
    asks_nothing(&ann);
    on_terminal(&ann, "git planr sync").ok();
    assert!(ann.has("asked") && ann.world.remote().stores("Unsent"));
}
