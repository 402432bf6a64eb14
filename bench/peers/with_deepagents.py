"""LangChain's Deep Agents: one subagent, and each request is a new checkpointed thread."""

import uuid
from typing import Any

import aiosqlite
from deepagents import create_deep_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from rig.work import CAPABILITY, SUBAGENT

from .front import DATABASE, MODEL_URL, Parent, read_note, serve


async def make_parent() -> Parent:
    graph: Any = create_deep_agent(
        ChatOpenAI(model="scripted", base_url=MODEL_URL, use_responses_api=False),
        subagents=[{"name": SUBAGENT, "description": CAPABILITY, "system_prompt": CAPABILITY, "tools": [read_note]}],
        checkpointer=AsyncSqliteSaver(await aiosqlite.connect(DATABASE)),
    )

    async def ask(message: str) -> str:
        thread = {"configurable": {"thread_id": str(uuid.uuid4())}}
        state = await graph.ainvoke({"messages": [{"role": "user", "content": message}]}, thread)
        return str(state["messages"][-1].content)

    return ask


serve(make_parent)
