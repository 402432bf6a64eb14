-- Work that starts by itself, and where its results go.

-- An agent's heartbeat is a row of that kind. The owner is a person, or the agent by its token.
CREATE TABLE schedules (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    agent text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('schedule', 'heartbeat')),
    owner_id uuid NOT NULL,
    name text NOT NULL,
    -- `when` as it was typed, and what that meant at the time.
    typed text NOT NULL,
    timing text NOT NULL,
    timezone text NOT NULL,
    instruction text NOT NULL,
    may_delegate boolean NOT NULL,
    -- Null while it is paused, and once it has finished.
    next_run_at bigint,
    paused_because text,
    skipped_because text,
    last_run_id uuid,
    last_run_at bigint,
    created_at bigint NOT NULL,
    FOREIGN KEY (team_id, agent_id) REFERENCES agents (team_id, id)
);
CREATE INDEX schedules_by_agent ON schedules (team_id, agent_id, id);
CREATE INDEX schedules_due ON schedules (next_run_at) WHERE next_run_at IS NOT NULL;
CREATE UNIQUE INDEX one_heartbeat ON schedules (agent_id) WHERE kind = 'heartbeat';
