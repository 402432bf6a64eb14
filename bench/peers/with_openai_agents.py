"""The OpenAI Agents SDK: the subagent is a tool of the parent, and each request is a new session."""

import contextlib
import uuid

import agents
from openai import AsyncOpenAI

from rig.work import CAPABILITY, PARENT, SUBAGENT

from .front import DATABASE, MODEL_URL, Parent, read_note, serve


async def make_parent() -> Parent:
    scripted = agents.OpenAIChatCompletionsModel("scripted", AsyncOpenAI(api_key="unused", base_url=MODEL_URL))
    subagent = agents.Agent(SUBAGENT, instructions=CAPABILITY, tools=[agents.function_tool(read_note)], model=scripted)
    parent = agents.Agent(PARENT, tools=[subagent.as_tool(SUBAGENT, CAPABILITY)], model=scripted)

    async def ask(message: str) -> str:
        with contextlib.closing(agents.SQLiteSession(str(uuid.uuid4()), DATABASE)) as session:
            result = await agents.Runner.run(parent, message, session=session)
        return str(result.final_output)

    return ask


serve(make_parent)
