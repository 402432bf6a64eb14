"""Ten delegations by a real model, each of which needs a tool of a real MCP server.

A parent has three subagents. Each reads a folder of its own through the official filesystem server, which `npm ci`
installs. A question is routed rightly if the first task goes to the subagent that has the file, and answered rightly if
the parent's last words hold the fact and a subagent did look. DELEGANT_BENCH_KEY is the provider's key, if any.
"""

import argparse
import asyncio
import json
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from rig.installation import EMAIL, installation
from rig.measure import command_line, drive, require, show
from rig.office import DESKS, QUESTIONS, Desk, Question
from rig.team import Team

SERVER = Path(__file__).parents[1] / "node_modules/.bin/mcp-server-filesystem"
PARENT = "assistant"
TOOL = "read_text_file"


@dataclass(frozen=True)
class Outcome:
    routed: bool
    answered: bool
    # Reports that call themselves complete though no tool was used, and how many of those say so in their receipt.
    blind: int
    blind_and_marked: int


async def add_agent(team: Team, name: str, guide: str, **settings: object) -> None:
    usual = {"name": name, "bootstrap": False, "temperature": 0, "tools": []}
    (await team.send("POST", "/agents", {**usual, **settings})).ok()
    (await team.send("PUT", f"/agents/{name}/workspace/agent-guide", {"content": guide})).ok()


async def add_desk(team: Team, name: str, desk: Desk, folder: Path, limits: object) -> None:
    folder.mkdir()
    for file, content in desk.files.items():
        (folder / file).write_text(content)
    connection = f"/connections/{name}"
    listed = await team.send("PUT", connection, {"kind": "stdio", "address": str(SERVER), "arguments": [str(folder)]})
    require(not listed.json()["error"], f"The filesystem server did not start: {listed.json()['error']}")
    (await team.send("PATCH", f"{connection}/tools/{TOOL}", {"read_only": True})).ok()
    guide = f"Find the answer by calling {name}__{TOOL} with one of these paths: {json.dumps(list(desk.files))}."
    await add_agent(team, name, guide, kind="subagent", limits=limits)
    (await team.send("PATCH", f"/agents/{name}", {"connections": {name: [TOOL]}})).ok()
    (await team.send("PUT", f"/agents/{PARENT}/links/{name}", {"capability": desk.capability})).ok()


async def ask(team: Team, question: Question, transcripts: Path | None) -> Outcome:
    began = time.monotonic()
    run = (await team.send("POST", f"/agents/{PARENT}/runs", {"input": question.text})).json()
    while run["status"] in ("queued", "running", "waiting"):
        await asyncio.sleep(1)
        run = await team.get(f"/runs/{run['id']}")
    tasks = sorted((await team.get(f"/runs?parent_run_id={run['id']}"))["items"], key=lambda task: task["id"])
    reports = [task["report"] for task in tasks]
    blind = [report for report in reports if report["status"] == "complete" and not report["receipt"]["looked_at"]]
    has_fact = re.search(rf"(?<!\w){re.escape(question.fact)}(?!\w)", run["output"] or "", re.IGNORECASE)
    outcome = Outcome(
        routed=bool(tasks) and tasks[0]["agent"] == question.subagent,
        answered=bool(has_fact) and any(report["receipt"]["looked_at"] for report in reports),
        blind=len(blind),
        blind_and_marked=sum(bool(report["receipt"].get("used_no_tool")) for report in blind),
    )
    seconds = time.monotonic() - began
    show(question=question.text, routed=outcome.routed, answered=outcome.answered, seconds=seconds, said=run["output"])
    if transcripts:
        await keep(team, [run, *tasks], transcripts)
    return outcome


async def keep(team: Team, runs: list[Any], transcripts: Path) -> None:
    with transcripts.open("a") as file:
        for run in runs:
            items = [item async for item in team.items(f"/runs/{run['id']}/transcript")]
            print(json.dumps({"run": run, "transcript": items}), file=file)


async def main(options: argparse.Namespace) -> None:
    require(SERVER.exists(), "The filesystem server is not installed. Run `npm ci`.")
    async with installation() as made:
        made.environment["DELEGANT_ALLOW_HOSTS"] = urlsplit(options.url).hostname or ""
        node = await made.node()
        team = Team("acme", node.port, await made.sign_in(node))
        (await team.client.send("POST", "/api/v1/teams", {"name": team.name, "admin": EMAIL})).ok()
        provider = {"name": "real", "api": "openai-chat", "base_url": options.url, "default_model": options.model}
        key = os.environ.get("DELEGANT_BENCH_KEY")
        (await team.send("POST", "/providers", {**provider, **({"api_key": key} if key else {})})).ok()
        guide = "You answer questions about the company. Your subagents have the facts."
        limits = {"max_steps": options.steps}
        await add_agent(team, PARENT, guide, kind="agent", delegation=options.delegation, limits=limits)
        for name, desk in DESKS.items():
            await add_desk(team, name, desk, made.folder / name, limits)

        asked = [QUESTIONS[number - 1] for number in options.only] or QUESTIONS
        outcomes = [await ask(team, question, options.transcripts) for question in asked]
    show(
        model=options.model,
        asked=len(outcomes),
        routed_rightly=sum(outcome.routed for outcome in outcomes),
        answered_rightly=sum(outcome.answered for outcome in outcomes),
        complete_without_looking=sum(outcome.blind for outcome in outcomes),
        of_those_marked_as_using_no_tool=sum(outcome.blind_and_marked for outcome in outcomes),
    )


parser = command_line(__doc__)
parser.add_argument("--url", default="http://127.0.0.1:11434/v1", help="an OpenAI-compatible base URL")
parser.add_argument("--model", required=True, help="the model's name there")
parser.add_argument("--delegation", choices=["simple", "full"], default="simple", help="the parent's setting")
parser.add_argument("--steps", type=int, default=2, help="each agent's max_steps: 2 is one call and an answer")
parser.add_argument("--only", type=int, nargs="+", default=[], metavar="N", help="ask only these questions, from 1")
parser.add_argument("--transcripts", type=Path, help="a file to which each run and its transcript are appended")
drive(main(parser.parse_args()))
