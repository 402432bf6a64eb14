"""What does a delegation store, and what does it cost another team when a long audit trail expires?

The node is started again under libfaketime (Debian's `faketime`), forty days ahead. It is killed a few times while
the entries expire, and the driver fails unless all of them go and what remains verifies.
"""

import asyncio
import contextlib
import glob
import sqlite3
import time

from long_audit import CHAIN, fill, newest
from rig import work
from rig.measure import command_line, drive, load, percentile, require, show, timed_ms
from rig.postgres import postgres
from rig.team import Bench, Team, bench

PAUSE_SECONDS = 0.01


def stored_bytes(on: Bench) -> dict[str, int]:
    """By table, with its indexes."""
    query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY tbl_name"
    with contextlib.closing(sqlite3.connect(on.installation.folder / "data/delegant.db")) as database:
        return dict(database.execute(query))


async def storage(on: Bench, delegations: int) -> None:
    before, question = stored_bytes(on), work.question(on.model)
    await load(32, range(delegations), lambda _: on.team.ask(question))
    grown = {table: (size - before[table]) / delegations / 1000 for table, size in stored_bytes(on).items()}
    show(kb_for_a_delegation=sum(grown.values()), **{f"{table}_kb": kb for table, kb in grown.items() if kb > 0.1})


async def oldest(team: Team) -> int | None:
    entries = (await team.get(f"{CHAIN}/audit?limit=1"))["items"]
    return entries[0]["seq"] if entries else None


async def expire(on: Bench, entries: int, kills: int, seconds: float) -> None:
    await fill(on, entries)
    last = (await newest(on))["seq"]
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    require(bool(libraries), "Install faketime.")
    on.node.environment |= {"LD_PRELOAD": libraries[0], "FAKETIME": "+40d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    await on.node.restart()
    token = await on.installation.sign_in(on.node)
    old, quiet = Team(on.team.name, on.node.port, token), Team("quiet", on.node.port, token)
    await quiet.create(on.model)
    question = work.question(on.model)

    async def delegate(until: float) -> list[float]:
        times = []
        while time.monotonic() < until and await oldest(old):
            times.append(await timed_ms(quiet.ask(question)))
            await asyncio.sleep(PAUSE_SECONDS)
        return times

    alone = await delegate(time.monotonic() + seconds)
    (await old.send("PATCH", "", {"audit_retention_days": 30})).ok()
    start = time.monotonic()
    for _ in range(kills):
        await on.node.restart()
        await asyncio.sleep(0.5)
    beside = await delegate(start + 3600)
    took = time.monotonic() - start

    verdict = await old.get(f"{CHAIN}/audit/verify")
    require(verdict["whole"] and verdict["expired"] == last, f"The chain is not as it should be: {verdict}")
    await old.export(CHAIN, on.installation.folder / "export.jsonl")
    await on.installation.verify(on.node, on.installation.folder / "export.jsonl")
    show(
        expired=last,
        seconds=took,
        quiet_runs=len(beside),
        alone_p50_ms=percentile(alone, 50),
        alone_p99_ms=percentile(alone, 99),
        beside_p50_ms=percentile(beside, 50),
        beside_p99_ms=percentile(beside, 99),
        times_slower=percentile(beside, 99) / percentile(alone, 99),
    )


async def main(database: str, delegations: int, entries: int, kills: int, seconds: float) -> None:
    async with contextlib.AsyncExitStack() as stack:
        url = (await stack.enter_async_context(postgres())).url if database == "postgres" else None
        on = await stack.enter_async_context(bench(database_url=url))
        if not url:
            await storage(on, delegations)
        await expire(on, entries, kills, seconds)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite", help="on which")
    parser.add_argument("--delegations", type=int, default=2000, help="over how many the storage is measured")
    parser.add_argument("--entries", type=int, default=1_000_000, help="how many expire")
    parser.add_argument("--kills", type=int, default=5, help="how often the node gets SIGKILL meanwhile")
    parser.add_argument("--seconds", type=float, default=30, help="how long the quiet team works alone")
    drive(main(**vars(parser.parse_args())))
