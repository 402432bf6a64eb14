"""A model that speaks OpenAI's Chat Completions on loopback and plays scripts.

A user message picks a script with a cue such as `<cue:3>`, and the step is the number of replies since then. So
the model keeps nothing per conversation, and a run that resumes on another node finds its place.
"""

import asyncio
import contextlib
import json
import random
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from .wire import HOST, UNREACHABLE, read_body, read_head

ID_PLACE = "[the own id]"
CUE = re.compile(r"<cue:(\d+)>")
# Found without parsing the request, most of which is tools' schemas. Inside a JSON string, the quotes would be escaped.
MESSAGES = re.compile(r'"messages": ?(?=\[)')
STREAM = re.compile(r'"stream": ?true')
DECODER = json.JSONDecoder()
Call = tuple[str, Mapping[str, object]]


def framed(content_type: str, content: str) -> bytes:
    body = content.encode()
    return f"HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body


class Reply:
    """Text or tool calls, rendered once as a stream and once whole."""

    def __init__(self, text: str = "", calls: Sequence[Call] = ()) -> None:
        head = {"id": f"reply-{ID_PLACE}", "created": 0, "model": "scripted"}
        usage = {"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1020}
        finish = "tool_calls" if calls else "stop"
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
        made = [{"id": f"call-{ID_PLACE}-{n}", "type": "function", "function": f} for n, f in enumerate(functions)]

        message = {"role": "assistant", "content": text or None, **({"tool_calls": made} if made else {})}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
        self.whole = framed("application/json", json.dumps(whole))

        deltas: list[object] = [{"role": "assistant", "content": text}]
        for index, (call, function) in enumerate(zip(made, functions, strict=True)):
            deltas.append({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": function["arguments"]}}]})
        chunks: list[Mapping[str, object]] = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": usage}]
        events = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
        self.streamed = framed("text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]))

    def sent(self, as_stream: bool) -> bytes:
        """With new ids each time, as a provider gives them."""
        fresh = random.randbytes(len(ID_PLACE) // 2).hex()
        return (self.streamed if as_stream else self.whole).replace(ID_PLACE.encode(), fresh.encode())


# Given the text of the message with the cue, and of the tool results and messages that came after it.
Step = Callable[[str], Awaitable[Reply]]
LOST = Reply("The prompt is not the one that the script expects.")


def play(reply: Reply, *, needs: str = "", otherwise: Reply = LOST, delay: float = 0) -> Step:
    """A step that gives its reply only if it was told `needs`, so that skipped work shows in the answer."""

    async def step(heard: str) -> Reply:
        if delay:
            await asyncio.sleep(delay)
        return reply if needs in heard else otherwise

    return step


@dataclass
class Traffic:
    calls: int = 0
    request_bytes: int = 0
    in_flight: int = 0
    most_in_flight: int = 0


class Model:
    def __init__(self) -> None:
        self.url = ""
        self.traffic = Traffic()
        self.scripts: list[Sequence[Step]] = []

    def script(self, *steps: Step) -> str:
        """Adds a script, whose last step repeats, and returns its cue."""
        self.scripts.append(steps)
        return f"<cue:{len(self.scripts) - 1}>"

    async def reply(self, messages: Sequence[Mapping[str, object]]) -> Reply:
        played, heard = 0, ""
        for message in reversed(messages):
            text = str(message.get("content"))
            if message["role"] == "assistant":
                played += 1
            elif message["role"] == "user" and (cue := CUE.search(text)):
                steps = self.scripts[int(cue[1])]
                return await steps[min(played, len(steps) - 1)](heard + text)
            else:
                heard += text
        return LOST

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        traffic = self.traffic
        with contextlib.closing(writer), contextlib.suppress(*UNREACHABLE, asyncio.CancelledError):
            while True:
                body = await read_body(reader, (await read_head(reader))[1])
                request = body.decode()
                messages = MESSAGES.search(request)
                if not messages:
                    # A server asks what the model's limits are, and does without an answer.
                    writer.write(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")
                    continue
                traffic.calls += 1
                traffic.request_bytes += len(body)
                traffic.in_flight += 1
                traffic.most_in_flight = max(traffic.most_in_flight, traffic.in_flight)
                reply = await self.reply(DECODER.raw_decode(request, messages.end())[0])
                traffic.in_flight -= 1
                writer.write(reply.sent(as_stream=bool(STREAM.search(request))))


@contextlib.asynccontextmanager
async def scripted_model() -> AsyncIterator[Model]:
    model = Model()
    server = await asyncio.start_server(model.converse, HOST, 0, backlog=8192, limit=1 << 20)
    model.url = f"http://{HOST}:{server.sockets[0].getsockname()[1]}/v1"
    with contextlib.closing(server):
        yield model
