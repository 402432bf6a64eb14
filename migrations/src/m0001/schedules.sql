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

-- The results of runs that nobody watched. `digest` is that of the body, by which a heartbeat avoids repeating itself.
CREATE TABLE notices (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent text NOT NULL,
    owner_id uuid NOT NULL,
    run_id uuid NOT NULL,
    conversation_id uuid NOT NULL,
    kind text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    digest text NOT NULL,
    failed boolean NOT NULL,
    read boolean NOT NULL,
    created_at bigint NOT NULL
);
CREATE INDEX notices_by_team ON notices (team_id, read, id);
CREATE INDEX notices_by_digest ON notices (team_id, digest);

-- The address is sealed like the secret, because for some receivers it is one.
CREATE TABLE webhooks (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    format text NOT NULL,
    events text NOT NULL,
    origin text NOT NULL,
    sealed_url text NOT NULL,
    sealed_secret text NOT NULL,
    entered_by_operator boolean NOT NULL,
    -- The position of the last audit entry that was queued for it, if it streams them.
    audit_position bigint,
    created_at bigint NOT NULL,
    UNIQUE (team_id, name)
);

-- next_attempt_at is null, and the body erased, once it is delivered or given up.
CREATE TABLE deliveries (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    webhook_id uuid NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    -- The run whose words the body holds.
    run_id uuid,
    event text NOT NULL,
    body text NOT NULL,
    attempts bigint NOT NULL,
    next_attempt_at bigint,
    error text,
    created_at bigint NOT NULL
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_due ON deliveries (next_attempt_at) WHERE next_attempt_at IS NOT NULL;

CREATE TABLE inbound_hooks (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL UNIQUE,
    agent text NOT NULL,
    owner_id uuid NOT NULL,
    instruction text NOT NULL,
    may_delegate boolean NOT NULL,
    sealed_secret text NOT NULL,
    created_at bigint NOT NULL,
    FOREIGN KEY (team_id, agent_id) REFERENCES agents (team_id, id)
);

-- Until it expires, the same alert again gets the same run.
CREATE TABLE alerts (
    hook_id uuid NOT NULL REFERENCES inbound_hooks (id) ON DELETE CASCADE,
    digest text NOT NULL,
    team_id uuid NOT NULL,
    run_id uuid NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (hook_id, digest)
);
