"""Three nodes on one PostgreSQL take delegations while nodes are killed, one is frozen and the database crashes.

It fails unless each accepted run ends with the right answer, each report reaches its parent once, nothing that the
frozen node wrote after losing its lease is kept, and every audit chain verifies. It starts its own PostgreSQL.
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
from rig.wire import UNREACHABLE

NODES = 3
MODEL_SECONDS = 0.4
# Each fault comes at a random moment of a wave of requests that lasts this long.
WAVE_SECONDS = 3
WITNESSES = 5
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
        self.questions = [work.question(on.model, MODEL_SECONDS), on.model.script(play(in_background), sum_up)]

    async def submit(self, number: int, after: float) -> None:
        """Tries nodes until one accepts the run, as a client behind a load balancer would."""
        await asyncio.sleep(after)
        question, key = self.questions[number % 2], {"idempotency-key": f"soak-{number}"}
        while True:
            with contextlib.suppress(*UNREACHABLE):
                async with asyncio.timeout(15):
                    answer = await self.balancer.choice([*self.teams.values()]).start(question, key)
                if answer.status < 500:
                    return self.accepted.append(answer.json()["id"])
            self.sent_again += 1
            await asyncio.sleep(0.5)

    async def wave(self, numbers: range, fault: Callable[[Server], Awaitable[None]]) -> None:
        moments = [WAVE_SECONDS * index / len(numbers) for index in range(len(numbers))]
        requests = asyncio.gather(*map(self.submit, numbers, moments))
        await asyncio.sleep(self.fate.uniform(0.3, 1) * WAVE_SECONDS)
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


async def faults_in_chains(on: Bench, delegations: int) -> list[str]:
    once = {"run.started": 2, "run.finished": 2, "delegation.started": 1, "delegation.finished": 1}
    recorded = collections.Counter[tuple[str, str]]()
    for chain in ["", f"/agents/{work.PARENT}", f"/agents/{work.SUBAGENT}"]:
        file = on.installation.folder / "export.jsonl"
        await on.team.export(chain, file)
        await on.installation.verify(on.node, file)
        entries = map(json.loads, file.read_text().splitlines()[:-1])
        recorded.update((entry["action"], entry["run_id"]) for entry in entries if entry["action"] in once)
    faults = [f"{action} {times} times: {run}" for (action, run), times in recorded.items() if times > 1]
    totals = collections.Counter(action for action, _ in recorded)
    return faults + [f"{totals[name]} of {name}" for name, each in once.items() if totals[name] != each * delegations]


async def main(delegations: int, kills: int, lease_seconds: int, seed: int) -> None:
    lease, start = f"--lease-seconds={lease_seconds}", time.monotonic()
    async with postgres() as database, bench(lease, database_url=database.url) as on:
        for _ in range(NODES - 1):
            await on.installation.node(lease)
        soak = Soak(on, database, seed, lease_seconds)
        plan = [soak.kill] * kills + [soak.freeze, soak.crash_database]
        soak.fate.shuffle(plan)
        try:
            async with asyncio.timeout(900):
                for index, fault in enumerate(plan):
                    await soak.wave(range(index, delegations, len(plan)), fault)
        except TimeoutError:
            raise Failure("The nodes stopped accepting runs.") from None
        await until("the runs to end", on.team.is_idle, seconds=300)

        faults = await faults_in_runs(on.team, soak.accepted) + await faults_in_chains(on, len(soak.accepted))
        took = time.monotonic() - start
        show(seed=seed, accepted=len(soak.accepted), sent_again=soak.sent_again, faults=len(faults), seconds=took)
        require(not faults, "\n".join(faults[:20]))


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--delegations", type=int, default=1000, help="half of them delegate in the background")
    parser.add_argument("--kills", type=int, default=8, help="how often a node gets SIGKILL")
    parser.add_argument("--lease-seconds", type=int, default=3, help="passed to the nodes")
    parser.add_argument("--seed", type=int, default=1, help="decides the faults' order, moments and victims")
    drive(main(**vars(parser.parse_args())))
