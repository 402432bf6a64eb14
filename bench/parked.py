"""Many runs wait for an admin at once: how much memory do they add, and does one still wake at once?"""

import asyncio
from http import HTTPStatus

from rig import work
from rig.measure import command_line, drive, load, require, resident_mb, show, timed_ms, until
from rig.model import Reply, play
from rig.team import bench

# Started first, so that what the node allocates for any work at all is not counted.
WARM_UP = 500


async def main(runs: int, users: int) -> None:
    async with bench() as on:
        team, limits = on.team, {"limits": {"ask_before": ["MemorySave"]}}
        (await team.send("PATCH", f"/agents/{work.PARENT}", limits)).ok()
        cue = on.model.script(play(Reply(calls=[("MemorySave", {"content": work.NOTE})])), play(Reply(work.SUMMARY)))

        async def start_one(_: int) -> None:
            while (answer := await team.start(cue)).status == HTTPStatus.TOO_MANY_REQUESTS:
                await asyncio.sleep(1)
            answer.ok()

        async def all_wait() -> bool:
            return not any(
                [(await team.get(f"/runs?limit=1&status={status}"))["items"] for status in ["queued", "running"]]
            )

        resident = []
        for count in [WARM_UP, runs]:
            await load(users, range(count), start_one)
            await until("the runs to wait", all_wait, seconds=600)
            # A run is parked by a commit of its own, after it has begun to wait.
            await asyncio.sleep(3)
            resident.append(resident_mb(on.node.pid))
        require(on.model.traffic.calls == WARM_UP + runs, "A model call was repeated.")

        async def wake_one() -> None:
            request = (await team.get("/approvals?limit=1"))["items"][0]
            (await team.send("POST", f"/approvals/{request['id']}", {"decision": "approve"})).ok()
            while (await team.get(f"/runs/{request['run_id']}"))["output"] != work.SUMMARY:
                pass

        show(
            parked=runs,
            resident_mb=resident[1],
            added_mb=resident[1] - resident[0],
            approval_to_answer_ms=await timed_ms(wake_one()),
            new_delegation_ms=await timed_ms(team.ask(work.question(on.model))),
        )


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=20_000, help="how many to park")
    parser.add_argument("--users", type=int, default=32, help="requests at once while they are started")
    drive(main(**vars(parser.parse_args())))
