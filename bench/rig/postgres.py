"""A throw-away PostgreSQL cluster on loopback."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from .measure import Failure
from .wire import HOST, free_port

# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


def program(name: str) -> str:
    # Debian keeps the server's programs off the PATH.
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not found:
        raise Failure(f"PostgreSQL's {name} is not installed.")
    return str(found)


class Postgres:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.port = free_port()
        self.url = f"postgres://postgres@{HOST}:{self.port}/postgres"

    async def run(self, name: str, *arguments: str) -> None:
        command = [program(name), "--pgdata", f"{self.folder}/data", *arguments]
        await asyncio.to_thread(subprocess.run, command, check=True, cwd="/", user=OWNER, stdout=subprocess.DEVNULL)

    async def start(self) -> None:
        settings = f"-p {self.port} -c listen_addresses={HOST} -c unix_socket_directories= -c max_connections=200"
        await self.run("pg_ctl", "start", "--log", f"{self.folder}/log", "-o", settings)

    async def crash(self) -> None:
        """Stops without a checkpoint, so that the next start recovers from the log."""
        if Path(self.folder, "data/postmaster.pid").exists():
            await self.run("pg_ctl", "stop", "--mode", "immediate")


@contextlib.asynccontextmanager
async def postgres() -> AsyncIterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="delegant-bench-postgres-") as folder:
        if OWNER:
            shutil.chown(folder, OWNER)
        cluster = Postgres(folder)
        await cluster.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        try:
            await cluster.start()
            yield cluster
        finally:
            await cluster.crash()
