"""A throw-away installation of Delegant, and its nodes."""

import asyncio
import contextlib
import os
import secrets
import subprocess
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from .measure import peak_mb, require, until
from .wire import HOST, Client, free_port

BINARY = os.environ.get("DELEGANT_BIN", str(Path(__file__).parents[2] / "target/release/delegant"))
EMAIL = "operator@example.com"
# Any other variable of the caller's could point a driver at a real installation.
INHERITED = {"DELEGANT_LOG", "DELEGANT_MODEL_DIR"}


class Server:
    """A process that answers on a port, and that can be killed and started again."""

    process: subprocess.Popen[bytes]

    def __init__(self, port: int, command: Sequence[str], environment: dict[str, str], ready_path: str) -> None:
        self.port, self.command, self.environment, self.ready_path = port, command, environment, ready_path

    @property
    def pid(self) -> int:
        return self.process.pid

    async def start(self) -> None:
        self.process = subprocess.Popen(self.command, env=self.environment, stdout=subprocess.DEVNULL)
        await until("a server to start", self.is_ready, seconds=180)

    async def is_ready(self) -> bool:
        require(self.process.poll() is None, f"{self.command[0]} exited with {self.process.returncode}.")
        return await Client(self.port).answers(self.ready_path)

    def kill(self) -> None:
        if hasattr(self, "process"):
            self.process.kill()
            self.process.wait()

    async def restart(self) -> None:
        self.kill()
        await self.start()


class Installation:
    def __init__(self, folder: Path, database_url: str | None) -> None:
        self.folder = folder
        self.password = secrets.token_urlsafe()
        self.nodes: list[Server] = []
        self.environment = {
            **{name: text for name, text in os.environ.items() if name in INHERITED or "DELEGANT_" not in name},
            **({"DELEGANT_DATABASE_URL": database_url} if database_url else {}),
            "DELEGANT_DATA_DIR": str(folder / "data"),
            "DELEGANT_ALLOW_HOSTS": HOST,
        }

    async def node(self, *flags: str) -> Server:
        port = free_port()
        node = Server(port, [BINARY, "serve", "--listen", f"{HOST}:{port}", *flags], self.environment, "/readyz")
        self.nodes.append(node)
        await node.start()
        return node

    async def sign_in(self, node: Server) -> str:
        credentials = {"email": EMAIL, "password": self.password}
        return str((await Client(node.port).send("POST", "/api/v1/auth/login", credentials)).json()["token"])

    async def verify(self, node: Server, export: Path) -> float:
        """Checks an export as an outsider would, and returns the megabytes that this took."""
        keys = self.folder / "keys.json"
        keys.write_bytes((await Client(node.port).send("GET", "/.well-known/jwks.json")).ok())
        command = [BINARY, "audit", "verify", str(export), "--keys", str(keys)]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL) as verifier:
            # Sampled, because the peak that wait(2) reports includes this process's, from before the exec.
            peak = 0.0
            while verifier.poll() is None:
                peak = max(peak, peak_mb(verifier.pid))
                await asyncio.sleep(0.005)
        require(verifier.returncode == 0, f"The export {export.name} does not verify.")
        return peak


@contextlib.asynccontextmanager
async def installation(database_url: str | None = None) -> AsyncIterator[Installation]:
    with tempfile.TemporaryDirectory(prefix="delegant-bench-") as folder:
        made = Installation(Path(folder), database_url)
        add = [BINARY, "user", "add", "--email", EMAIL, "--operator", "--password-stdin"]
        subprocess.run(add, input=made.password.encode(), env=made.environment, stdout=subprocess.DEVNULL, check=True)
        try:
            yield made
        finally:
            for node in made.nodes:
                node.kill()
