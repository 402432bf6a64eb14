"""What does a bad neighbour cost a quiet team, and how much memory can it make a node hold?

Each case has a node of its own, which is killed if it goes over the cap. The quiet team delegates one task after
another, first alone and then beside the case. The case fails if that team loses a run or has a model call repeated.
"""

import asyncio
import contextlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from rig import work
from rig.installation import Server
from rig.measure import Failure, command_line, drive, for_seconds, peak_mb, percentile, require, show, timed_ms
from rig.model import scripted_model
from rig.noise import CASES, LEASE_SECONDS
from rig.postgres import postgres
from rig.team import Team, bench

PAUSE_SECONDS = 0.01


def quiet_team(name: str, port: int, token: str, seconds: float, model_seconds: float) -> list[float]:
    """The milliseconds that each delegation took. It has its own process, apart from the neighbour's."""

    async def delegate() -> list[float]:
        async with scripted_model() as model:
            team, question, times = Team(name, port, token), work.question(model, model_seconds), []
            await team.create(model)
            for _ in for_seconds(seconds):
                times.append(await timed_ms(team.ask(question)))
                await asyncio.sleep(PAUSE_SECONDS)
            require(model.traffic.calls == len(times) * work.MODEL_CALLS, "A model call was repeated.")
            return times

    return asyncio.run(delegate())


async def enforce(node: Server, cap_mb: int) -> None:
    while peak_mb(node.pid) <= cap_mb:
        await asyncio.sleep(0.02)
    node.kill()
    raise Failure(f"The node went over {cap_mb} MB.")


async def play(case: str, database: str, seconds: float, model_seconds: float, cap_mb: int) -> None:
    async with contextlib.AsyncExitStack() as stack:
        url = (await stack.enter_async_context(postgres())).url if database == "postgres" else None
        on = await stack.enter_async_context(bench(f"--lease-seconds={LEASE_SECONDS}", database_url=url))
        pool = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))

        def quiet(name: str) -> asyncio.Future[list[float]]:
            submitted = pool.submit(quiet_team, name, on.node.port, on.team.token, seconds, model_seconds)
            return asyncio.wrap_future(submitted)

        alone = await quiet("alone")
        async with asyncio.TaskGroup() as group:
            cap = group.create_task(enforce(on.node, cap_mb))
            beside, seen = await asyncio.gather(quiet("beside"), CASES[case](on, seconds))
            cap.cancel()
        show(
            case=case,
            database=database,
            peak_mb=peak_mb(on.node.pid),
            quiet_runs=len(beside),
            alone_p99_ms=percentile(alone, 99),
            beside_p50_ms=percentile(beside, 50),
            beside_p99_ms=percentile(beside, 99),
            times_slower=percentile(beside, 99) / percentile(alone, 99),
            **seen,
        )


async def main(cases: list[str], databases: list[str], seconds: float, model_seconds: float, cap_mb: int) -> None:
    for database in databases:
        for case in cases:
            await play(case, database, seconds, model_seconds, cap_mb)


if __name__ == "__main__":
    parser = command_line(__doc__)
    both = ["sqlite", "postgres"]
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), metavar="CASE", help="which to play")
    parser.add_argument("--databases", nargs="+", choices=both, default=both, help="on which")
    parser.add_argument("--seconds", type=float, default=6, help="how long the quiet team works, alone and beside each")
    parser.add_argument("--model-seconds", type=float, default=0, help="how long each of its model calls takes")
    parser.add_argument("--cap-mb", type=int, default=1024, help="the most memory that the node may have resident")
    drive(main(**vars(parser.parse_args())))
