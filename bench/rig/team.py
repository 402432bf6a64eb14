"""A team with one parent and one subagent, set up and used through the API alone."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import work
from .installation import EMAIL, Installation, Server, installation
from .measure import require
from .model import Model, scripted_model
from .wire import Answer, Client, Headers


class Team:
    def __init__(self, name: str, port: int, token: str) -> None:
        self.name, self.token = name, token
        self.api = f"/api/v1/teams/{name}"
        self.client = Client(port, {"authorization": f"Bearer {token}"})

    async def send(self, method: str, path: str, body: object = b"", headers: Headers | None = None) -> Answer:
        return await self.client.send(method, self.api + path, body, headers)

    async def get(self, path: str) -> Any:
        return (await self.send("GET", path)).json()

    async def items(self, path: str, query: str = "") -> AsyncIterator[Any]:
        cursor = ""
        while cursor is not None:
            page = await self.get(f"{path}?limit=1000&cursor={cursor}&{query}")
            for item in page["items"]:
                yield item
            cursor = page["next_cursor"]

    async def create(self, model: Model) -> None:
        (await self.client.send("POST", "/api/v1/teams", {"name": self.name, "admin": EMAIL})).ok()
        provider = {"name": "scripted", "api": "openai-chat", "base_url": model.url, "default_model": "scripted"}
        (await self.send("POST", "/providers", {**provider, "api_key": "unused"})).ok()
        await self.add_agent(work.PARENT, "agent")
        await self.add_agent(work.SUBAGENT, "subagent")
        await self.link(work.SUBAGENT)
        (await self.send("PUT", f"/agents/{work.SUBAGENT}/workspace/vision", {"content": work.NOTE})).ok()

    async def add_agent(self, name: str, kind: str) -> None:
        (await self.send("POST", "/agents", {"name": name, "kind": kind, "bootstrap": False})).ok()

    async def link(self, subagent: str) -> None:
        (await self.send("PUT", f"/agents/{work.PARENT}/links/{subagent}", {"capability": work.CAPABILITY})).ok()

    async def start(self, message: str, headers: Headers | None = None, **options: object) -> Answer:
        return await self.send("POST", f"/agents/{work.PARENT}/runs", {"input": message, **options}, headers)

    async def ask(self, message: str, **options: object) -> Any:
        """Runs the parent to its end, which must be the summary."""
        run = (await self.start(message, None, wait=True, **options)).json()
        require(run["output"] == work.SUMMARY, f"A run went wrong: {run}")
        return run

    async def is_idle(self) -> bool:
        # In the order that a run passes through them, and `running` twice because it may come back from `waiting`.
        unfinished = ["queued", "running", "waiting", "running"]
        return not any(
            [(await self.get(f"/runs?limit=1&trials=true&status={status}"))["items"] for status in unfinished]
        )

    async def export(self, chain: str, to: Path) -> None:
        """Saves the chain of the team, or of an agent given as `/agents/NAME`."""
        with to.open("wb") as file:
            async for piece in self.client.stream(f"{self.api}{chain}/audit/export"):
                file.write(piece)


@dataclass(frozen=True)
class Bench:
    installation: Installation
    node: Server
    model: Model
    team: Team

    def browser(self) -> Headers:
        return {"cookie": f"delegant_login={self.team.token}"}


@contextlib.asynccontextmanager
async def bench(*flags: str, database_url: str | None = None) -> AsyncIterator[Bench]:
    """One node with default settings, but for the flags, and a team whose provider is the scripted model."""
    async with scripted_model() as model, installation(database_url) as made:
        node = await made.node(*flags)
        team = Team("acme", node.port, await made.sign_in(node))
        await team.create(model)
        yield Bench(made, node, model, team)
