//! How `git planr` works in the sandbox, where the map is hidden: it hands its arguments to the runner over a socket.
//!
//! The runner starts the program outside, in the role that it gave the command. That program allows only what
//! `ops::confined` lists, and never looks at the checkout.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::runner::process::{RELAYED, SOCKET_VARIABLE, Stop};
use crate::workspace::this_program;

pub(super) const SOCKET: &str = "socket";

/// A frame is one of these bytes, a length and that much data. After the arguments comes plain standard input.
const ARGUMENTS: u8 = 0;
const OUT: u8 = 1;
const ERR: u8 = 2;
const EXIT: u8 = 3;

const LONGEST_FRAME: u32 = 16 << 20;
const MOST_CALLS: usize = 32;
/// How long a call may go on after its command has ended.
const GRACE: Duration = Duration::from_secs(5);

/// Where the runner itself finds the map.
#[derive(Clone, Debug)]
pub(super) struct Destination {
    pub dir: PathBuf,
    pub db: Option<PathBuf>,
}

/// Serves one command's calls, until it is dropped.
pub(super) struct Relay {
    folder: File,
    closing: Stop,
    server: Option<JoinHandle<()>>,
}

struct Server {
    destination: Destination,
    identity: Vec<(OsString, OsString)>,
    closing: Stop,
}

impl Relay {
    pub fn open(folder: &Path, destination: Destination, variables: &[(OsString, OsString)]) -> io::Result<Self> {
        let (folder, closing) = (File::open(folder)?, Stop::new());
        let listener = UnixListener::bind(address(&folder))?;
        // What has no role of its own, such as a check, only reads.
        let unnamed = [("PLANR_ROLE".into(), "check".into()), ("PLANR_ITEM".into(), OsString::new())];
        let named = variables.iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PLANR_")).cloned();
        let server =
            Server { destination, identity: unnamed.into_iter().chain(named).collect(), closing: closing.clone() };
        Ok(Self { folder, closing, server: Some(thread::spawn(move || server.serve(listener))) })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.closing.raise();
        // This wakes the server, which then waits for the calls that are under way.
        if UnixStream::connect(address(&self.folder)).is_ok() {
            self.server.take().map(JoinHandle::join);
        }
    }
}

/// A socket's address holds about 100 bytes, which the folder's own path may exceed.
fn address(folder: &File) -> String {
    format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd())
}

impl Server {
    fn serve(&self, listener: UnixListener) {
        thread::scope(|scope| {
            let mut calls: Vec<thread::ScopedJoinHandle<()>> = Vec::new();
            for mut stream in listener.incoming().take_while(|_| !self.closing.is_raised()).flatten() {
                calls.retain(|call| !call.is_finished());
                let is_full = calls.len() >= MOST_CALLS;
                let mut answer = move || {
                    let busy = || io::Error::other(format!("more than {MOST_CALLS} calls are under way"));
                    let status = if is_full { Err(busy()) } else { self.run(&stream) }.unwrap_or_else(|error| {
                        let _ =
                            send(&mut stream, ERR, format!("error: the runner cannot answer: {error}\n").as_bytes());
                        1
                    });
                    let _ = send(&mut stream, EXIT, &[status]);
                };
                if is_full { answer() } else { calls.push(scope.spawn(answer)) }
            }
        });
    }

    fn run(&self, mut stream: &UnixStream) -> io::Result<u8> {
        let arguments: Vec<OsString> = serde_json::from_slice(&receive(&mut stream)?.1)?;
        let mut command = Command::new(this_program().map_err(io::Error::other)?);
        command.arg(RELAYED).arg(self.destination.db.clone().unwrap_or_default()).args(arguments);
        command.current_dir(&self.destination.dir).env_remove(SOCKET_VARIABLE).envs(self.identity.iter().cloned());
        command.stdin(OwnedFd::from(stream.try_clone()?)).stdout(Stdio::piped()).stderr(Stdio::piped());
        let writer = Arc::new(Mutex::new(stream.try_clone()?));
        let mut child = command.spawn()?;

        let (open, closed) = mpsc::channel::<()>();
        let pipes = [(OUT, child.stdout.take().map(OwnedFd::from)), (ERR, child.stderr.take().map(OwnedFd::from))];
        for (kind, pipe) in pipes.into_iter().filter_map(|(kind, pipe)| Some((kind, File::from(pipe?)))) {
            let (writer, open) = (writer.clone(), open.clone());
            thread::spawn(move || {
                let _ = pump(kind, pipe, &writer);
                drop(open);
            });
        }
        drop(open);
        let is_open_after = |wait| closed.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        while is_open_after(Duration::from_millis(200)) && !self.closing.is_raised() {}
        // The pipes also close when the caller has gone, and then the program may never end by itself.
        let began = std::time::Instant::now();
        while child.try_wait()?.is_none() && began.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        let _ = child.kill();
        Ok(child.wait()?.code().map_or(1, |code| code as u8))
    }
}

fn pump(kind: u8, mut pipe: File, writer: &Mutex<UnixStream>) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match pipe.read(&mut buffer)? {
            0 => return Ok(()),
            length => send(&mut *writer.lock().unwrap_or_else(PoisonError::into_inner), kind, &buffer[..length])?,
        }
    }
}

/// Has the runner at `socket` run this program with `arguments`, and tells its exit status.
pub fn call(socket: &Path, arguments: &[OsString], with_input: bool) -> io::Result<u8> {
    let mut stream = UnixStream::connect(socket)?;
    // A runner that refuses the call has still said why.
    let _ = send(&mut stream, ARGUMENTS, &serde_json::to_vec(arguments)?);
    let mut input = stream.try_clone()?;
    thread::spawn(move || {
        let (mut stdin, mut buffer) = (io::stdin().lock(), vec![0; 64 << 10]);
        // `io::copy` would splice, which keeps the socket locked while it waits for input.
        while with_input
            && let Ok(length @ 1..) = stdin.read(&mut buffer)
            && input.write_all(&buffer[..length]).is_ok()
        {}
        input.shutdown(Shutdown::Write)
    });
    loop {
        // A reader that has seen enough, such as `head`, is no failure.
        let _ = match receive(&mut stream)? {
            (OUT, bytes) => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()),
            (ERR, bytes) => io::stderr().write_all(&bytes),
            (_, status) => return Ok(status.first().copied().unwrap_or(1)),
        };
    }
}

fn send(stream: &mut impl Write, kind: u8, data: &[u8]) -> io::Result<()> {
    stream.write_all(&[&[kind][..], &(data.len() as u32).to_le_bytes(), data].concat())
}

fn receive(stream: &mut impl Read) -> io::Result<(u8, Vec<u8>)> {
    let mut head = [0; 5];
    stream.read_exact(&mut head)?;
    let [kind, length @ ..] = head;
    if u32::from_le_bytes(length) > LONGEST_FRAME {
        return Err(io::Error::other("the call is longer than 16 MiB"));
    }
    let mut data = vec![0; u32::from_le_bytes(length) as usize];
    stream.read_exact(&mut data).map(|()| (kind, data))
}
