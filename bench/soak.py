"""Three nodes on one PostgreSQL take delegations while nodes are killed, one is frozen and the database crashes.

A quarter each are plain, in the background, behind an approval and with a file, and each wave has a replay. It fails
unless each accepted run ends with the right answer, each report reaches its parent once, each approved call acts once,
nothing that the frozen node wrote after losing its lease is kept, and every audit chain verifies. It starts its own
PostgreSQL.
"""

import asyncio
import collections
import contextlib
import json
import random
import signal
import time
from collections.abc import Awaitable, Callable
from typing import Any

from rig import work
from rig.installation import Server
from rig.measure import Failure, command_line, drive, load, require, show, until
from rig.model import Reply, play
from rig.postgres import Postgres, postgres
from rig.team import Bench, Team, bench
from rig.wire import UNREACHABLE, Answer

NODES = 3
MODEL_SECONDS = 0.4
# Each fault comes at a random moment of a wave of requests that lasts this long.
WAVE_SECONDS = 3
WITNESSES = 5
# A wave is longer if it would otherwise send more than this in a second.
PACE = 30
ATTACHED = "Restores are timed each Friday."
STALE = "Only the frozen node was told this."


class Soak:
    def __init__(self, on: Bench, database: Postgres, seed: int, lease_seconds: int) -> None:
        self.on, self.database, self.lease_seconds = on, database, lease_seconds
        # Two sources, so that the faults don't depend on how often a request had to be sent again.
        self.fate, self.balancer = random.Random(seed), random.Random(seed)
        self.teams = {node: Team(on.team.name, node.port, on.team.token) for node in on.installation.nodes}
        self.accepted: list[str] = []
        self.sent_again = 0
        in_background = Reply(calls=[work.task(work.assignment(on.model, MODEL_SECONDS), run_in_background=True)])
        sum_up = play(Reply(work.SUMMARY), needs=work.FINDING, otherwise=Reply("Waiting."), delay=MODEL_SECONDS)
        save = play(Reply(calls=[("MemorySave", {"content": work.FINDING})]), delay=MODEL_SECONDS)
        asking = Reply(calls=[work.task(on.model.script(save, play(Reply(work.FINDING))))])
        reading = play(Reply(calls=[work.task(work.assignment(on.model))]), needs=ATTACHED, delay=MODEL_SECONDS)
        self.questions = {
            "plain": work.question(on.model, MODEL_SECONDS),
            "background": on.model.script(play(in_background), sum_up),
            "approval": on.model.script(play(asking), sum_up),
            "file": on.model.script(reading, sum_up),
        }
        self.kinds = collections.Counter[str]()

    async def persist(self, request: Callable[[Team], Awaitable[Answer]]) -> Answer:
        """Tries nodes until one answers, as a client behind a load balancer would."""
        while True:
            with contextlib.suppress(*UNREACHABLE):
                async with asyncio.timeout(15):
                    answer = await request(self.balancer.choice([*self.teams.values()]))
                if answer.status < 500 and answer.status != 429:
                    return answer
            self.sent_again += 1
            await asyncio.sleep(0.5)

    async def submit(self, number: int, after: float) -> None:
        await asyncio.sleep(after)
        kind, question = [*self.questions.items()][number % len(self.questions)]
        files = []
        if kind == "file":
            content = f"{ATTACHED} This is copy {number}.".encode()
            uploaded = await self.persist(lambda team: team.send("POST", "/files?name=notes.txt", content))
            files.append(uploaded.json()["id"])
        key = {"idempotency-key": f"soak-{number}"}
        self.accepted.append((await self.persist(lambda team: team.start(question, key, files=files))).json()["id"])
        self.kinds[kind] += 1

    async def approve_forever(self) -> None:
        async def approve(request: Any) -> None:
            # An answer that was lost is sent again, and is then told that the request is decided.
            await self.persist(lambda team: team.send("POST", f"/approvals/{request['id']}", {"decision": "approve"}))

        while True:
            waiting = await self.persist(lambda team: team.send("GET", "/approvals"))
            await load(4, waiting.json()["items"], approve)
            await asyncio.sleep(0.5)

    async def replay(self) -> None:
        """It is refused while there is nothing to replay, and while too many replays are at work."""
        await self.persist(lambda team: team.send("POST", f"/agents/{work.SUBAGENT}/replays", {"last": 10}))

    async def wave(self, numbers: range, fault: Callable[[Server], Awaitable[None]]) -> None:
        seconds = max(WAVE_SECONDS, len(numbers) / PACE)
        moments = [seconds * index / len(numbers) for index in range(len(numbers))]
        requests = asyncio.gather(*map(self.submit, numbers, moments))
        await asyncio.sleep(self.fate.uniform(0.3, 1) * seconds)
        await self.replay()
        show(fault=fault.__name__, model_calls_in_flight=self.on.model.traffic.in_flight)
        await fault(self.fate.choice([*self.teams]))
        await requests

    async def kill(self, node: Server) -> None:
        node.kill()
        await asyncio.sleep(self.fate.uniform(0, 1))
        await node.start()

    async def crash_database(self, node: Server) -> None:
        async def is_red() -> bool:
            return not await node.is_ready()

        await self.database.crash()
        await until("/readyz to notice the outage", is_red)
        await self.database.start()
        for each in self.teams:
            await until("/readyz to recover", each.is_ready)

    async def freeze(self, node: Server) -> None:
        """Stops a node in the middle of model calls, and answers them with `STALE` while it sleeps.

        It wakes after other nodes have taken those runs over and before they have written a reply, so that nothing
        but the lease's epoch stands between it and the transcript.
        """
        frozen, thawed, calls = asyncio.Event(), asyncio.Event(), collections.Counter[bool]()
        delegate = Reply(calls=[work.task(work.assignment(self.on.model))])

        async def first_step(_: str) -> Reply:
            is_successor = frozen.is_set()
            calls[is_successor] += 1
            await (thawed if is_successor else frozen).wait()
            return delegate if is_successor else Reply(STALE)

        async def all_have_called() -> bool:
            return calls[frozen.is_set()] >= WITNESSES

        # A node with room drives the runs that it accepts.
        question = self.on.model.script(first_step, play(Reply(work.SUMMARY), needs=work.FINDING))
        self.accepted += [(await self.teams[node].start(question)).json()["id"] for _ in range(WITNESSES)]
        await until("the node to call the model", all_have_called)
        node.process.send_signal(signal.SIGSTOP)
        frozen.set()
        start = time.monotonic()
        await until("other nodes to take over", all_have_called, seconds=self.lease_seconds + 60)
        show(taken_over_after_s=time.monotonic() - start)
        node.process.send_signal(signal.SIGCONT)
        await until("the node to wake", node.is_ready)
        await asyncio.sleep(2)
        thawed.set()


async def faults_in_runs(team: Team, accepted: list[str]) -> list[str]:
    runs = {run["id"]: run async for run in team.items("/runs")}
    children = collections.Counter(run["parent_run_id"] for run in runs.values())
    faults = [f"lost: {run}" for run in accepted if run not in runs]
    if children[None] != len(accepted):
        faults.append(f"{len(accepted)} requests made {children[None]} runs")

    async def inspect(run: Any) -> None:
        said = [message["content"] async for message in team.items(f"/runs/{run['id']}/transcript")]
        if run["output"] != work.SUMMARY:
            faults.append(f"wrong end: {run}")
        if children[run["id"]] != 1:
            faults.append(f"{children[run['id']]} children: {run['id']}")
        if (reports := sum(work.FINDING in text for text in said)) != 1:
            faults.append(f"{reports} reports: {run['id']}")
        if STALE in said:
            faults.append(f"stale write: {run['id']}")

    await load(4, (run for run in runs.values() if not run["parent_run_id"]), inspect)
    return faults


async def faults_in_replays(team: Team) -> tuple[int, list[str]]:
    replays = [
        await team.get(f"/replays/{head['id']}") async for head in team.items(f"/agents/{work.SUBAGENT}/replays")
    ]
    items = [item for replay in replays for item in replay["items"]]
    wrong = [item for item in items if not item["after"] or item["after"]["output"] != work.FINDING]
    return len(items), [f"wrong replay: {item}" for item in wrong]


async def faults_in_effects(team: Team, kinds: collections.Counter[str]) -> list[str]:
    effects = {
        "memories": (f"/agents/{work.SUBAGENT}/memory", ""),
        "approvals": ("/audit", "action=approval.approved"),
        "entries of saves": ("/audit", "action=memory.saved"),
    }
    faults = []
    for name, (path, query) in effects.items():
        if (found := len([item async for item in team.items(path, query)])) != kinds["approval"]:
            faults.append(f"{found} {name} for {kinds['approval']} runs")
    # An upload whose answer was lost is there twice, and the copy that no run has will expire.
    kept = len([file async for file in team.items("/files") if not file["expires_at"]])
    return faults + [f"{kept} files for {kinds['file']} runs"] * (kept != kinds["file"])


async def faults_in_chains(on: Bench, delegations: int, replayed: int) -> list[str]:
    runs = 2 * delegations + replayed
    once = {
        "run.started": runs,
        "run.finished": runs,
        "delegation.started": delegations,
        "delegation.finished": delegations,
    }
    recorded = collections.Counter[tuple[str, str]]()
    for chain in ["", f"/agents/{work.PARENT}", f"/agents/{work.SUBAGENT}"]:
        file = on.installation.folder / "export.jsonl"
        await on.team.export(chain, file)
        await on.installation.verify(on.node, file)
        entries = map(json.loads, file.read_text().splitlines()[:-1])
        recorded.update((entry["action"], entry["run_id"]) for entry in entries if entry["action"] in once)
    faults = [f"{action} {times} times: {run}" for (action, run), times in recorded.items() if times > 1]
    totals = collections.Counter(action for action, _ in recorded)
    return faults + [f"{totals[name]} of {name}" for name, expected in once.items() if totals[name] != expected]


async def main(delegations: int, kills: int, lease_seconds: int, seed: int) -> None:
    lease, start = f"--lease-seconds={lease_seconds}", time.monotonic()
    async with postgres() as database, bench(lease, database_url=database.url) as on:
        for _ in range(NODES - 1):
            await on.installation.node(lease)
        (await on.team.send("PATCH", f"/agents/{work.SUBAGENT}", {"limits": {"ask_before": ["MemorySave"]}})).ok()
        soak = Soak(on, database, seed, lease_seconds)
        approving = asyncio.create_task(soak.approve_forever())
        plan = [soak.kill] * kills + [soak.freeze, soak.crash_database]
        soak.fate.shuffle(plan)
        try:
            async with asyncio.timeout(1800):
                for index, fault in enumerate(plan):
                    first, end = (delegations * part // len(plan) for part in (index, index + 1))
                    await soak.wave(range(first, end), fault)
        except TimeoutError:
            raise Failure("The nodes stopped accepting runs.") from None
        await until("the runs to end", on.team.is_idle, seconds=300)

        approving.cancel()
        replayed, faults = await faults_in_replays(on.team)
        faults += await faults_in_runs(on.team, soak.accepted) + await faults_in_effects(on.team, soak.kinds)
        faults += await faults_in_chains(on, len(soak.accepted), replayed)
        show(
            seed=seed,
            accepted=len(soak.accepted),
            **soak.kinds,
            replayed=replayed,
            sent_again=soak.sent_again,
            faults=len(faults),
            seconds=time.monotonic() - start,
        )
        require(not faults, "\n".join(faults[:20]))


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--delegations", type=int, default=10_000, help="how many are asked for")
    parser.add_argument("--kills", type=int, default=8, help="how often a node gets SIGKILL")
    parser.add_argument("--lease-seconds", type=int, default=3, help="passed to the nodes")
    parser.add_argument("--seed", type=int, default=1, help="decides the faults' order, moments and victims")
    drive(main(**vars(parser.parse_args())))
