"""How long a match among many links takes, and a search among many memories of one agent, both by meaning.

The server downloads the embedding model unless DELEGANT_MODEL_DIR holds it. No text is asked for twice.
"""

import random
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

from rig import work
from rig.measure import command_line, drive, load, peak_mb, percentile, require, show, until
from rig.team import Bench, bench

USERS = 8
VERBS = ["Check", "Restore", "Tune", "Migrate", "Document", "Monitor", "Rotate", "Review", "Scale", "Retire"]
THINGS = ["backups", "indexes", "certificates", "invoices", "dashboards", "queues", "firewalls", "releases", "caches"]
REASONS = ["after the outage", "before the audit", "because latency rose", "to cut its cost", "as the runbook says"]
chance = random.Random(1)


def sentence() -> str:
    verb, thing, reason = map(chance.choice, [VERBS, THINGS, REASONS])
    return f"{verb} the {thing} of the service app-{chance.randrange(10**6)} in the second region {reason}."


async def measure(on: Bench, what: str, size: int, sample: int, ask: Callable[[], Awaitable[Any]]) -> None:
    async def is_by_meaning() -> bool:
        return bool((await ask())["method"] == "semantic")

    async def once(_: int) -> None:
        require(await is_by_meaning(), "An answer went by keywords.")

    await until("every text to have its vector", is_by_meaning, seconds=1800)
    times = await load(1, range(sample), once)
    show(what=what, size=size, p50_ms=percentile(times, 50), p99_ms=percentile(times, 99), peak_mb=peak_mb(on.node.pid))


async def main(links: int, memories: int, sample: int) -> None:
    async with bench() as on:
        team, parent = on.team, f"/agents/{work.PARENT}"

        async def add_link(number: int) -> None:
            await team.add_agent(f"specialist-{number}", "subagent")
            terms = {"capability": sentence(), "examples": [sentence() for _ in range(5)]}
            (await team.send("PUT", f"{parent}/links/specialist-{number}", terms)).ok()

        async def add_memory(_: int) -> None:
            (await team.send("POST", f"{parent}/memory", {"content": sentence()})).ok()

        async def match() -> Any:
            return (await team.send("POST", f"{parent}/match", {"task": sentence()})).json()

        await load(USERS, range(links - 1), add_link)
        await measure(on, "match", links, sample, match)
        await load(USERS, range(memories), add_memory)
        await measure(
            on, "memory", memories, sample, lambda: team.get(f"{parent}/memory?limit=10&q={quote(sentence())}")
        )


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--links", type=int, default=200, help="each has five examples")
    parser.add_argument("--memories", type=int, default=10_000, help="of one agent")
    parser.add_argument("--sample", type=int, default=200, help="requests in each measurement")
    drive(main(**vars(parser.parse_args())))
