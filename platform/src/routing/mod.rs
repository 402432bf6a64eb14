//! Which of a parent's subagents suits a task.
