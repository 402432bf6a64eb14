"""Agno: a team with one member, behind Agno's own server."""

import uvicorn
from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai.like import OpenAILike
from agno.os import AgentOS
from agno.team import Team

from rig.wire import HOST
from rig.work import CAPABILITY, PARENT, SUBAGENT

from .front import DATABASE, MODEL_URL, PORT, read_note

scripted = OpenAILike(id="scripted", api_key="unused", base_url=MODEL_URL)
subagent = Agent(id=SUBAGENT, name=SUBAGENT, role=CAPABILITY, tools=[read_note], model=scripted, telemetry=False)
parent = Team(id=PARENT, members=[subagent], db=SqliteDb(db_file=DATABASE), model=scripted, telemetry=False)
uvicorn.run(AgentOS(teams=[parent], telemetry=False).get_app(), host=HOST, port=PORT, log_level="error")
