"""Many delegations at once against a slow model: do all finish, in how much memory, and does the console stay quick?"""

import asyncio
import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

from rig import work
from rig.measure import command_line, cpu_ms, drive, for_seconds, load, peak_mb, percentile, require, show, until
from rig.team import bench
from rig.wire import Client, Headers

PAGES = ["", "/agents", "/runs", "/audit", "/usage", f"/agents/{work.PARENT}", f"/agents/{work.SUBAGENT}/audit"]
PAUSE_SECONDS = 0.05


def browse(port: int, cookie: Headers, team: str, seconds: float) -> dict[str, list[float]]:
    """The milliseconds that each page took. It has its own process, so that the model's work is not counted."""

    async def visit() -> dict[str, list[float]]:
        client, times = Client(port, cookie), {f"/t/{team}{page}": list[float]() for page in PAGES}
        for page, _ in zip(itertools.cycle(times), for_seconds(seconds)):
            start = time.perf_counter()
            (await client.send("GET", page)).ok()
            times[page].append((time.perf_counter() - start) * 1000)
            await asyncio.sleep(PAUSE_SECONDS)
        return times

    return asyncio.run(visit())


async def main(delegations: int, model_seconds: float, users: int) -> None:
    # One team gets half of a node's places.
    async with bench(f"--max-runs={max(4096, delegations * 2)}") as on:
        question, team = work.question(on.model, delay=model_seconds), on.team

        async def start_one(_: int) -> None:
            (await team.start(question)).ok()

        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as browser:
            visit = (browse, on.node.port, on.browser(), team.name)
            await asyncio.wrap_future(browser.submit(*visit, 0.5))
            cpu_before, start = cpu_ms(on.node.pid), time.monotonic()
            # No run can end sooner, so every page is asked for under the load or while it builds up.
            browsing = asyncio.wrap_future(browser.submit(*visit, work.MODEL_CALLS * model_seconds))
            await load(users, range(delegations), start_one)
            accepted_after = time.monotonic() - start
            pages = await browsing
        await until("the runs to end", team.is_idle, seconds=600)
        took, cpu, peak = time.monotonic() - start, cpu_ms(on.node.pid) - cpu_before, peak_mb(on.node.pid)

        finished = sum([run["output"] == work.SUMMARY async for run in team.items("/runs", f"agent={work.PARENT}")])
        views = [view for times in pages.values() for view in times]
        show(
            delegations=delegations,
            finished=finished,
            repeated_model_calls=on.model.traffic.calls - delegations * work.MODEL_CALLS,
            most_model_calls_at_once=on.model.traffic.most_in_flight,
            accepted_after_s=accepted_after,
            finished_after_s=took,
            cpu_s=cpu / 1000,
            peak_mb=peak,
            page_views=len(views),
            page_p50_ms=percentile(views, 50),
            page_p99_ms=percentile(views, 99),
            slowest_ms={page: round(max(times, default=0)) for page, times in pages.items()},
        )
        require(finished == delegations, "Some delegations did not finish with the right answer.")


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--delegations", type=int, default=2000, help="how many to start")
    parser.add_argument("--model-seconds", type=float, default=5, help="how long each model call takes")
    parser.add_argument("--users", type=int, default=32, help="requests at once while they are started")
    drive(main(**vars(parser.parse_args())))
