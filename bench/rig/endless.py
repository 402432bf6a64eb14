"""A model that ignores its output cap and streams text until its client hangs up, in each wire format."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Mapping, Sequence

from .wire import HOST, UNREACHABLE, read_body, read_head

PIECE = "and so on " * 400
# So that the driver ends even if the server never cuts a reply.
MOST_PIECES = 25_000

Event = Mapping[str, object]
MESSAGE = {"type": "message", "id": "msg_1", "role": "assistant"}
# The events that open a reply, and the one that is then repeated.
FORMATS: Mapping[str, tuple[Sequence[Event], Event]] = {
    "openai-chat": (
        [],
        {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {"content": PIECE}}]},
    ),
    "openai-responses": (
        [
            {"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.added", "output_index": 0, "item": MESSAGE},
        ],
        {"type": "response.output_text.delta", "output_index": 0, "delta": PIECE},
    ),
    "anthropic": (
        [
            {"type": "message_start", "message": {"id": "msg_1", "usage": {"input_tokens": 10}}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        ],
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": PIECE}},
    ),
}


def sent(event: Event) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


@contextlib.asynccontextmanager
async def endless_model(api: str) -> AsyncIterator[str]:
    """Gives its base URL."""
    opening, repeated = b"".join(map(sent, FORMATS[api][0])), sent(FORMATS[api][1])

    async def ramble(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(*UNREACHABLE, asyncio.CancelledError):
            if not await read_body(reader, (await read_head(reader))[1]):
                writer.write(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n")
                return
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n" + opening)
            for _ in range(MOST_PIECES):
                writer.write(repeated)
                await writer.drain()

    server = await asyncio.start_server(ramble, HOST, 0)
    with contextlib.closing(server):
        yield f"http://{HOST}:{server.sockets[0].getsockname()[1]}/v1"
