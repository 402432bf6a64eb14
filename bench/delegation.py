"""What one delegation costs the server, for Delegant and for three other frameworks.

Each gets a request over HTTP, makes four model calls that are answered at once, and keeps its history in SQLite. Every
answer is checked. To measure the peers, run this with a Python that has peers/requirements.txt installed.
"""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from rig import work
from rig.installation import Server
from rig.measure import command_line, cpu_ms, drive, for_seconds, load, peak_mb, percentile, require, show
from rig.model import Call, scripted_model
from rig.team import bench
from rig.wire import Client, free_port


@dataclass(frozen=True)
class Target:
    pid: int
    delegate_once: Callable[[None], Awaitable[object]]


# Each peer's module, and the tool call with which its parent delegates.
PEERS: dict[str, tuple[str, Callable[[str], Call]]] = {
    "agno": ("with_agno", lambda prompt: ("delegate_task_to_member", {"member_id": work.SUBAGENT, "task": prompt})),
    "openai-agents": ("with_openai_agents", lambda prompt: (work.SUBAGENT, {"input": prompt})),
    "deepagents": ("with_deepagents", lambda prompt: ("task", {"subagent_type": work.SUBAGENT, "description": prompt})),
}
PEER_SETTINGS = {
    "OPENAI_API_KEY": "unused",
    "AGNO_TELEMETRY": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}


@contextlib.asynccontextmanager
async def delegant() -> AsyncIterator[Target]:
    async with bench() as on:
        question = work.question(on.model)
        yield Target(on.node.pid, lambda _: on.team.ask(question))


@contextlib.asynccontextmanager
async def peer(name: str) -> AsyncIterator[Target]:
    module, hand_over = PEERS[name]
    async with scripted_model() as model, contextlib.AsyncExitStack() as cleanup:
        folder, port = cleanup.enter_context(tempfile.TemporaryDirectory()), free_port()
        command = [sys.executable, "-m", f"peers.{module}", str(port), model.url, f"{folder}/history.db"]
        environment = {**os.environ, **PEER_SETTINGS, "PYTHONPATH": str(Path(__file__).parent)}
        server = Server(port, command, environment, "/health")
        cleanup.callback(server.kill)
        await server.start()

        client = Client(port, {"content-type": "application/x-www-form-urlencoded"})
        form = urlencode({"message": work.question(model, tool="read_note", hand_over=hand_over), "stream": "false"})

        async def ask(_: None) -> None:
            answer = (await client.send("POST", f"/teams/{work.PARENT}/runs", form.encode())).json()
            require(answer["content"] == work.SUMMARY, f"{name} answered {answer}")

        yield Target(server.pid, ask)


async def measure(name: str, target: Target, users: int, seconds: float) -> None:
    pid, ask = target.pid, target.delegate_once
    await load(2, [None] * 10, ask)
    alone = await load(1, for_seconds(seconds / 4), ask)
    server_before, driver_before, start = cpu_ms(pid), cpu_ms(os.getpid()), time.monotonic()
    busy = await load(users, for_seconds(seconds), ask)
    show(
        target=name,
        delegations=len(busy),
        cpu_ms=(cpu_ms(pid) - server_before) / len(busy),
        per_second=len(busy) / (time.monotonic() - start),
        peak_mb=peak_mb(pid),
        alone_p50_ms=percentile(alone, 50),
        busy_p99_ms=percentile(busy, 99),
        driver_cpu_ms=(cpu_ms(os.getpid()) - driver_before) / len(busy),
    )


async def main(targets: list[str], users: int, seconds: float) -> None:
    for name in targets:
        async with peer(name) if name in PEERS else delegant() as target:
            await measure(name, target, users, seconds)


if __name__ == "__main__":
    parser, everything = command_line(__doc__), ["delegant", *PEERS]
    parser.add_argument("--targets", nargs="+", choices=everything, default=everything, help="what to measure")
    parser.add_argument("--users", type=int, default=32, help="requests at once")
    parser.add_argument("--seconds", type=float, default=10, help="how long to keep each target busy")
    drive(main(**vars(parser.parse_args())))
