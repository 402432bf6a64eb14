"""The one delegation that every driver measures: a parent delegates, its subagent reads a note and answers, and the
parent sums up. That is four model calls, and each answer depends on the step before it."""

from collections.abc import Callable

from .model import Call, Model, Reply, play

PARENT = "lead"
SUBAGENT = "dba"
CAPABILITY = "Tunes queries, changes schemas and verifies backups"
NOTE = "A dump is taken at 02:00 each day."
FINDING = "The latest dump restores cleanly."
SUMMARY = "The backups are sound."
MODEL_CALLS = 4


def task(prompt: str, **options: object) -> Call:
    return "Task", {"subagent_type": SUBAGENT, "description": "Check the backups", "prompt": prompt, **options}


def assignment(model: Model, delay: float = 0, tool: str = "WorkspaceRead") -> str:
    """The prompt for the subagent."""
    read = play(Reply(calls=[(tool, {"file": "vision"})]), delay=delay)
    return f"Look at the backups. {model.script(read, play(Reply(FINDING), needs=NOTE, delay=delay))}"


def question(
    model: Model, delay: float = 0, tool: str = "WorkspaceRead", hand_over: Callable[[str], Call] = task
) -> str:
    """The message for the parent, whose answer must then be `SUMMARY`."""
    delegate = play(Reply(calls=[hand_over(assignment(model, delay, tool))]), delay=delay)
    return f"Can we restore? {model.script(delegate, play(Reply(SUMMARY), needs=FINDING, delay=delay))}"
