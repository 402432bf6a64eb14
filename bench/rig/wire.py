"""Just enough HTTP/1.1. A driver shares its cores with the server that it measures, so a request must cost little."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any

HOST = "127.0.0.1"
# What a request raises when its server dies, stalls or has not started.
UNREACHABLE = (OSError, asyncio.IncompleteReadError)

Headers = Mapping[str, str]


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


async def read_head(reader: asyncio.StreamReader) -> tuple[str, Headers]:
    """The first line of a request or an answer, and its headers, all in lower case."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n"))[:-4].decode("latin-1").lower().split("\r\n")
    return first, {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


async def read_body(reader: asyncio.StreamReader, headers: Headers) -> bytes:
    if "transfer-encoding" in headers:
        return b"".join([chunk async for chunk in read_chunks(reader)])
    return await reader.readexactly(int(headers.get("content-length", 0)))


async def read_chunks(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while size := int(await reader.readuntil(b"\r\n"), 16):
        yield (await reader.readexactly(size + 2))[:-2]
    await reader.readexactly(2)


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes

    def ok(self) -> bytes:
        if not 200 <= self.status < 300:
            raise RuntimeError(f"The server answered {self.status}: {self.body[:500]!r}")
        return self.body

    def json(self) -> Any:
        return json.loads(self.ok())


Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Client:
    """Keeps connections to one port open, as many as there have been requests at once."""

    # Less than the five seconds after which the servers close an idle connection.
    IDLE_SECONDS = 2

    def __init__(self, port: int, headers: Headers | None = None) -> None:
        self.port = port
        self.headers = {"host": f"{HOST}:{port}", "content-type": "application/json", **(headers or {})}
        self.idle: list[tuple[Connection, float]] = []

    async def connection(self) -> Connection:
        while self.idle:
            (reader, writer), since = self.idle.pop()
            if not reader.at_eof() and asyncio.get_running_loop().time() - since < self.IDLE_SECONDS:
                return reader, writer
            writer.close()
        return await asyncio.open_connection(HOST, self.port, limit=1 << 20)

    def request(self, method: str, path: str, body: bytes, headers: Headers) -> bytes:
        lines = "".join(f"{name}: {value}\r\n" for name, value in {**self.headers, **headers}.items())
        return f"{method} {path} HTTP/1.1\r\n{lines}content-length: {len(body)}\r\n\r\n".encode() + body

    async def send(self, method: str, path: str, body: object = b"", headers: Headers | None = None) -> Answer:
        """Sends bytes as they are, and any other body as JSON."""
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        reader, writer = await self.connection()
        try:
            writer.write(self.request(method, path, content, headers or {}))
            first, received = await read_head(reader)
            answer = Answer(int(first.split()[1]), await read_body(reader, received))
        except BaseException:
            writer.close()
            raise
        self.idle.append(((reader, writer), asyncio.get_running_loop().time()))
        return answer

    async def stream(self, path: str) -> AsyncIterator[bytes]:
        """The pieces of an answer that is too large to hold."""
        reader, writer = await self.connection()
        try:
            writer.write(self.request("GET", path, b"", {}))
            first, received = await read_head(reader)
            if (status := int(first.split()[1])) != 200:
                Answer(status, await read_body(reader, received)).ok()
            async for chunk in read_chunks(reader):
                yield chunk
        finally:
            writer.close()

    async def answers(self, path: str) -> bool:
        try:
            return (await self.send("GET", path)).status == 200
        except UNREACHABLE:
            return False
