"""What the peers share: their arguments, the subagent's tool, and an HTTP front for those that are only libraries."""

import sys
from collections.abc import Awaitable, Callable

from rig import work
from rig.wire import HOST

PORT, MODEL_URL, DATABASE = int(sys.argv[1]), sys.argv[2], sys.argv[3]
Parent = Callable[[str], Awaitable[str]]


async def read_note(file: str) -> str:
    """Reads the note with this name."""
    return work.NOTE


def serve(make_parent: Callable[[], Awaitable[Parent]]) -> None:
    """Answers the two routes of Agno's server that the driver uses."""
    # Imported here so that they don't count against the memory of a peer with its own server.
    import uvloop
    from aiohttp import web

    async def health(_: web.Request) -> web.Response:
        return web.Response()

    async def site() -> web.Application:
        parent = await make_parent()

        async def ask(request: web.Request) -> web.Response:
            return web.json_response({"content": await parent(str((await request.post())["message"]))})

        routes = web.Application()
        routes.router.add_get("/health", health)
        routes.router.add_post(f"/teams/{work.PARENT}/runs", ask)
        return routes

    web.run_app(site(), host=HOST, port=PORT, access_log=None, loop=uvloop.new_event_loop())
