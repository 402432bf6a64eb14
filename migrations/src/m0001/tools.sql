-- What agents reach outside, and what governs it.

CREATE TABLE connections (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    kind text NOT NULL,
    description text NOT NULL,
    -- A URL, or a program and its arguments.
    address text NOT NULL,
    arguments text NOT NULL,
    secret_name text,
    sealed_secret text,
    sends_identity boolean NOT NULL,
    entered_by_operator boolean NOT NULL,
    -- The server speaks a revision of MCP that begins with `initialize`.
    shakes_hands boolean NOT NULL,
    tools text NOT NULL,
    error text,
    created_at bigint NOT NULL,
    UNIQUE (team_id, name)
);

CREATE TABLE repositories (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    url text NOT NULL,
    branch text,
    sealed_token text,
    entered_by_operator boolean NOT NULL,
    created_at bigint NOT NULL,
    UNIQUE (team_id, name)
);

-- What a run changed in its directory. A diff need not be UTF-8.
CREATE TABLE patches (
    run_id uuid PRIMARY KEY REFERENCES runs (id),
    team_id uuid NOT NULL,
    files text NOT NULL,
    diff bytea NOT NULL,
    created_at bigint NOT NULL
);

CREATE TABLE approvals (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    agent text NOT NULL,
    run_id uuid NOT NULL,
    parent_run_id uuid,
    conversation_id uuid NOT NULL,
    person_id uuid,
    call bigint NOT NULL,
    tool text NOT NULL,
    arguments text NOT NULL,
    status text NOT NULL,
    decided_by uuid,
    reason text,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    decided_at bigint,
    UNIQUE (run_id, call)
);
CREATE INDEX approvals_by_team ON approvals (team_id, status, id);
CREATE INDEX approvals_by_parent ON approvals (parent_run_id) WHERE parent_run_id IS NOT NULL;

-- A policy's newest revision is in force, unless the policy was deleted.
CREATE TABLE policy_revisions (
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    revision bigint NOT NULL,
    source text NOT NULL,
    in_force boolean NOT NULL,
    author text NOT NULL,
    created_at bigint NOT NULL,
    PRIMARY KEY (team_id, name, revision)
);
