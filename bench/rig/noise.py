"""What a bad neighbour does to a node. Each case goes on for some seconds, and returns what it saw."""

import asyncio
import collections
import contextlib
import functools
import json
import signal
import socket
from collections.abc import Awaitable, Callable, Mapping

from . import work
from .endless import FORMATS, endless_model
from .measure import for_seconds, load, require, timed_ms, until
from .model import Reply, play
from .team import Bench
from .wire import HOST, UNREACHABLE, Client

Figures = Mapping[str, object]
Case = Callable[[Bench, float], Awaitable[Figures]]

CROWD = 200
LEASE_SECONDS = 3
# On loopback too, but another source than the driver's own.
STRANGER = "127.0.0.2"


async def endless_replies(api: str, on: Bench, seconds: float) -> Figures:
    """Sixteen runs at a time, and then the list that holds their outputs."""
    async with endless_model(api) as url:
        provider = {"name": "endless", "api": api, "base_url": url, "default_model": "m", "api_key": "unused"}
        (await on.team.send("POST", "/providers", provider)).ok()
        (await on.team.send("PATCH", f"/agents/{work.PARENT}", {"provider": "endless"})).ok()
        outputs = []

        async def talk(_: int) -> None:
            run = (await on.team.start("Talk", wait=True)).json()
            require("cut off" in run["error"], f"A run ended otherwise than at its cap: {run['error']}")
            outputs.append(len(run["output"]))

        for _ in zip(range(5), for_seconds(seconds), strict=False):
            await load(16, range(16), talk)
            page = (await on.team.send("GET", "/runs")).ok()
            await asyncio.sleep(seconds / 10)
    return {"runs": len(outputs), "longest_output_mb": max(outputs) / 1e6, "page_mb": len(page) / 1e6}


async def applying(agents: int, expected: int, on: Bench, seconds: float) -> Figures:
    times = []
    for turn, _ in enumerate(for_seconds(seconds)):
        files = {f"agents/a{turn}-{number}/agent.yaml": "kind: subagent" for number in range(agents)}

        async def apply(body: bytes) -> None:
            status = (await on.team.send("POST", "/apply", body)).status
            require(status == expected, f"An apply of {agents} agents was answered with {status}.")

        times.append(await timed_ms(apply(json.dumps({"files": files}).encode())))
        await asyncio.sleep(1)
    return {"applies": len(times), "slowest_apply_ms": max(times)}


async def late_renewal(on: Bench, _: float) -> Figures:
    """The node is frozen for longer than its leases, in the middle of fifty model calls."""
    cue = on.model.script(play(Reply(work.SUMMARY), delay=LEASE_SECONDS * 3))
    runs = asyncio.gather(*(on.team.ask(cue) for _ in range(50)))

    async def all_are_calling() -> bool:
        return on.model.traffic.in_flight == 50

    await until("the model calls", all_are_calling)
    on.node.process.send_signal(signal.SIGSTOP)
    await asyncio.sleep(LEASE_SECONDS + 1)
    on.node.process.send_signal(signal.SIGCONT)
    await runs
    require(on.model.traffic.calls == 50, f"Fifty runs made {on.model.traffic.calls} model calls.")
    return {"frozen_s": LEASE_SECONDS + 1, "model_calls": on.model.traffic.calls}


async def held_open(on: Bench, request: bytes, seconds: float) -> Figures:
    """Sends the request on many connections, and reads nothing."""
    loop = asyncio.get_running_loop()
    with contextlib.ExitStack() as links:
        for _ in range(CROWD):
            link = links.enter_context(socket.socket())
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            link.setblocking(False)
            await loop.sock_connect(link, (HOST, on.node.port))
            with contextlib.suppress(OSError):
                await asyncio.wait_for(loop.sock_sendall(link, request), 0.2)
            await asyncio.sleep(seconds / 2 / CROWD)
        await asyncio.sleep(seconds / 2)
    return {"connections": CROWD}


async def unfinished_bodies(on: Bench, seconds: float) -> Figures:
    whole = Client(on.node.port).request("POST", "/api/v1/auth/login", b" " * 4_000_000, {})
    return await held_open(on, whole[:-1], seconds)


async def unread(path: str, on: Bench, seconds: float) -> Figures:
    """Of a run with a long message and a long answer."""
    cue = on.model.script(play(Reply("long " * 400_000)))
    run = (await on.team.start(cue + " long" * 700_000, wait=True)).json()
    return await held_open(on, on.team.client.request("GET", f"{on.team.api}/runs/{run['id']}{path}", b"", {}), seconds)


async def failed_sign_ins(on: Bench, seconds: float) -> Figures:
    """A stranger keeps guessing, with some huge passwords, and hangs up on each guess within a second."""

    async def guess(number: int) -> None:
        password = "x" * (4_000_000 if number % 500 == 0 else 12)
        body = json.dumps({"email": f"guess-{number}@example.com", "password": password}).encode()
        with contextlib.suppress(*UNREACHABLE):
            _, writer = await asyncio.open_connection(HOST, on.node.port, local_addr=(STRANGER, 0))
            writer.write(Client(on.node.port).request("POST", "/api/v1/auth/login", body, {}))
            await asyncio.sleep(1)
            writer.close()

    async def sign_in(_: None) -> None:
        await on.installation.sign_in(on.node)

    numbers = (number for number, _ in enumerate(for_seconds(seconds)))
    guesses = asyncio.create_task(load(CROWD, numbers, guess))
    real = []
    for _ in for_seconds(seconds):
        await asyncio.sleep(0.5)
        real.append(await timed_ms(sign_in(None)))
    return {"guesses": len(await guesses), "slowest_real_sign_in_ms": max(real)}


async def swelling(on: Bench, seconds: float) -> Figures:
    """A 4 MB array as a policy question's argument, and a batch of 500 items with a 1 MB prompt."""
    arguments = {"content": [0] * 2_000_000}
    question = {"agent": work.SUBAGENT, "tool": "MemorySave", "arguments": arguments}
    packed = json.dumps(question, separators=(",", ":")).encode()
    stage = {"id": "all", "subagent_type": work.SUBAGENT, "prompt": "long " * 200_000, "items": ["x"] * 500}
    batch = Reply(calls=[("TaskBatch", {"description": "A big job", "stages": [stage]})])
    cue = on.model.script(play(batch), play(Reply(work.SUMMARY), needs="at most"))
    statuses = collections.Counter[int]()
    for _ in for_seconds(seconds):
        statuses[(await on.team.send("POST", "/policy-questions", packed)).status] += 1
        await on.team.ask(cue)
        await asyncio.sleep(1)
    require(list(statuses) == [413], f"The questions were answered with {dict(statuses)}.")
    return {"rounds": statuses.total()}


CASES: Mapping[str, Case] = {
    **{f"endless-{api}": functools.partial(endless_replies, api) for api in FORMATS},
    "apply-40000": functools.partial(applying, 40_000, 422),
    "apply-250": functools.partial(applying, 250, 200),
    "late-renewal": late_renewal,
    "unfinished-bodies": unfinished_bodies,
    "failed-sign-ins": failed_sign_ins,
    "unread-events": functools.partial(unread, "/events"),
    "unread-answers": functools.partial(unread, "/transcript"),
    "swelling": swelling,
}
