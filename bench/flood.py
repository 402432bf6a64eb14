"""One team fills its queue and keeps pushing. How long does another team's run take to start?

A run has started when the model gets its first call.
"""

import asyncio
import collections
import itertools
import time

from rig import work
from rig.measure import command_line, drive, load, percentile, require, show
from rig.model import Reply
from rig.team import Team, bench

QUEUE_FULL = 429


async def main(max_runs: int, max_queued: int, model_seconds: float, users: int, probes: int) -> None:
    async with bench(f"--max-runs={max_runs}", f"--max-queued={max_queued}") as on:
        slow, statuses, full = work.question(on.model, delay=model_seconds), collections.Counter[int](), asyncio.Event()

        async def push(_: int) -> None:
            answer = await on.team.start(slow)
            statuses[answer.status] += 1
            if answer.status == QUEUE_FULL:
                full.set()
            else:
                answer.ok()

        summary, called_at = Reply(work.SUMMARY), list[float]()

        async def note_the_call(_: str) -> Reply:
            called_at.append(time.perf_counter())
            return summary

        other, quick = Team("other", on.node.port, on.team.token), on.model.script(note_the_call)
        await other.create(on.model)

        async def start_delays() -> list[float]:
            delays = []
            for _ in range(probes):
                asked_at = time.perf_counter()
                await other.ask(quick)
                delays.append((called_at[-1] - asked_at) * 1000)
                await asyncio.sleep(0.2)
            return delays

        calm = await start_delays()
        async with asyncio.TaskGroup() as group, asyncio.timeout(600):
            flood = group.create_task(load(users, itertools.count(), push))
            await full.wait()
            refused_before, flooded = statuses[QUEUE_FULL], await start_delays()
            flood.cancel()
        refused = statuses.pop(QUEUE_FULL)
        require(refused > refused_before, "The queue did not stay full.")
        show(
            flood_accepted=statuses.total(),
            flood_refused=refused,
            calm_start_p50_ms=percentile(calm, 50),
            flooded_start_p50_ms=percentile(flooded, 50),
            flooded_start_max_ms=max(flooded),
        )


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--max-runs", type=int, default=4096, help="passed to the server")
    parser.add_argument("--max-queued", type=int, default=2000, help="passed to the server")
    parser.add_argument("--model-seconds", type=float, default=5, help="how long each of the flood's model calls takes")
    parser.add_argument("--users", type=int, default=32, help="the flood's requests at once")
    parser.add_argument("--probes", type=int, default=40, help="runs of the other team")
    drive(main(**vars(parser.parse_args())))
