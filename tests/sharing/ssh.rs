//! Sharing through a real sshd on loopback.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::Command;

use crate::prompts::*;
use crate::support::*;

/// Starts sshd for each connection, as inetd would, so that none outlives the test. Tells the folder of its files.
fn serve(world: &World) -> Place {
    let (server, listener) = (world.folder("sshd"), TcpListener::bind("127.0.0.1:0").unwrap());
    let (dir, port) = (server.dir.display(), listener.local_addr().unwrap().port());
    server.sh("for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done && cp user.pub allowed");
    server.sh(&format!("echo \"[127.0.0.1]:{port} $(cat host.pub)\" >known"));
    let settings =
        format!("HostKey {dir}/host\nAuthorizedKeysFile {dir}/allowed\nStrictModes no\nAcceptEnv GIT_PROTOCOL");
    let path = std::env::var("PATH").unwrap();
    server.write("server", format!("{settings}\nPasswordAuthentication no\nSetEnv HOME={dir} \"PATH={path}\"\n"));
    let keys = format!("IdentityFile {dir}/user\nUserKnownHostsFile {dir}/known\nGlobalKnownHostsFile none");
    server.write("client", format!("Port {port}\n{keys}\n"));
    // ssh finds its own config by the password file, and not by HOME.
    let ssh = which::which("ssh").unwrap();
    server.script("bin/ssh", &format!("#!/bin/sh\nexec {} -F {dir}/client \"$@\"\n", ssh.display()));
    let config = server.dir.join("server");
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let (socket, mut sshd) = (OwnedFd::from(stream.unwrap()), Command::new("/usr/sbin/sshd"));
            sshd.args(["-i", "-f"]).arg(&config).stdin(socket.try_clone().unwrap()).stdout(socket);
            std::thread::spawn(move || sshd.status().unwrap());
        }
    });
    server
}

fn through(server: &Place, place: &Place) -> Place {
    place.git(&format!("remote set-url origin ssh://127.0.0.1{}", place.world.remote().dir.display()));
    place.with_variable("PATH", &format!("{}/bin:{}", server.dir.display(), place.sh("echo \"$PATH\"").trim_end()))
}

#[test]
#[ignore = "needs sshd"]
fn a_key_opens_the_remote_to_sync_picks_and_hooks() {
    let world = World::new();
    let server = serve(&world);
    shares_between(["ann", "bob"].map(|name| through(&server, &world.clone_as(name))));
}

#[test]
#[ignore = "needs sshd"]
fn neither_a_passphrase_nor_a_new_host_is_asked_about_in_the_background() {
    for (harm, answer) in [("ssh-keygen -q -p -N secret -f user", "secret"), ("rm known", "yes")] {
        let [ann] = team(["ann"]);
        let server = serve(&ann.world);
        server.sh(harm);
        let ann = with_dialogs(&through(&server, &ann), &format!("echo {answer}"));
        let ann = ann.with_variable("SSH_ASKPASS_REQUIRE", "prefer");
        asks_nothing(&ann);
        asks_nothing(&ann.with_variable("GIT_SSH_COMMAND", "ssh -x"));
        on_terminal(&ann, "git planr sync").ok();
        assert!(ann.has("asked") && ann.world.remote().stores("Unsent"), "{harm}");
    }
}
