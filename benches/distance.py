"""A remote on this machine that seems far away: `git daemon` behind a relay that holds back every packet."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .lab import GIT, Lab

ROUND_TRIP = 0.1


@dataclass
class FarRemote:
    url: str = ""
    # When each call began, by `time.monotonic`.
    pushes: list[float] = field(default_factory=list)
    fetches: list[float] = field(default_factory=list)


async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter, first: bytes = b"") -> None:
    """Each packet arrives half a round trip after it was sent, however many are on their way."""
    underway: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def deliver() -> None:
        while True:
            due, packet = await underway.get()
            await asyncio.sleep(due - time.monotonic())
            if not packet:
                return sink.close()
            sink.write(packet)

    delivery, packet = asyncio.create_task(deliver()), first
    with contextlib.suppress(ConnectionError):
        while packet := packet or await source.read(1 << 16):
            underway.put_nowait((time.monotonic() + ROUND_TRIP / 2, packet))
            packet = b""
    underway.put_nowait((time.monotonic() + ROUND_TRIP / 2, b""))
    await delivery


@contextlib.contextmanager
def far(lab: Lab, bare: Path) -> Iterator[FarRemote]:
    remote, loop = FarRemote(), asyncio.new_event_loop()
    serve = ["daemon", "--inetd", "--log-destination=none", "--export-all", "--enable=receive-pack", str(bare)]

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        length = await reader.readexactly(4)
        request = length + await reader.readexactly(int(length, 16) - 4)
        (remote.pushes if b"git-receive-pack" in request else remote.fetches).append(time.monotonic())
        pipe = asyncio.subprocess.PIPE
        daemon = await asyncio.create_subprocess_exec(GIT, *serve, stdin=pipe, stdout=pipe, env=lab.env)
        assert daemon.stdin is not None and daemon.stdout is not None
        # The handshake of TCP.
        await asyncio.sleep(ROUND_TRIP)
        await asyncio.gather(carry(reader, daemon.stdin, request), carry(daemon.stdout, writer), daemon.wait())

    async def close() -> None:
        server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    remote.url = f"git://127.0.0.1:{server.sockets[0].getsockname()[1]}{bare}"
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield remote
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result(60)
        loop.call_soon_threadsafe(loop.stop)
