-- JSON: lists of members, and a provider with a model.
ALTER TABLE agents ADD COLUMN owners text NOT NULL DEFAULT '[]';
ALTER TABLE agents ADD COLUMN approvers text NOT NULL DEFAULT '[]';
ALTER TABLE agents ADD COLUMN fallback text;

-- SQLite can't drop a constraint, so these three tables are made anew.

-- A call may wait for an approval, and then for its person to sign in to its connection.
CREATE TABLE approvals_2 (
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
    sign_in_to text
);
INSERT INTO approvals_2 SELECT approvals.*, NULL FROM approvals;
DROP TABLE approvals;
ALTER TABLE approvals_2 RENAME TO approvals;
CREATE INDEX approvals_by_run ON approvals (run_id);
CREATE UNIQUE INDEX approvals_by_call ON approvals (run_id, call) WHERE sign_in_to IS NULL;
CREATE INDEX approvals_by_team ON approvals (team_id, status, id);
CREATE INDEX approvals_by_parent ON approvals (parent_run_id) WHERE parent_run_id IS NOT NULL;

CREATE TABLE inbound_hooks_2 (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    agent text NOT NULL,
    owner_id uuid NOT NULL,
    instruction text NOT NULL,
    may_delegate boolean NOT NULL,
    sealed_secret text NOT NULL,
    created_at bigint NOT NULL,
    name text NOT NULL,
    key_field text,
    shared boolean NOT NULL,
    slack_channel text,
    UNIQUE (agent_id, name),
    FOREIGN KEY (team_id, agent_id) REFERENCES agents (team_id, id)
);
INSERT INTO inbound_hooks_2 SELECT inbound_hooks.*, 'default', NULL, false, NULL FROM inbound_hooks;
CREATE TABLE alerts_2 (
    hook_id uuid NOT NULL REFERENCES inbound_hooks_2 (id) ON DELETE CASCADE,
    digest text NOT NULL,
    team_id uuid NOT NULL,
    run_id uuid NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (hook_id, digest)
);
INSERT INTO alerts_2 SELECT * FROM alerts;
DROP TABLE alerts;
DROP TABLE inbound_hooks;
ALTER TABLE inbound_hooks_2 RENAME TO inbound_hooks;
ALTER TABLE alerts_2 RENAME TO alerts;

-- The conversation that alerts with one key continue, by the key's digest.
CREATE TABLE alert_stories (
    hook_id uuid NOT NULL REFERENCES inbound_hooks (id) ON DELETE CASCADE,
    digest text NOT NULL,
    team_id uuid NOT NULL,
    conversation_id uuid NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (hook_id, digest)
);

-- JSON, but for the certificate. The sealed ones are encrypted.
ALTER TABLE connections ADD COLUMN value_names text NOT NULL DEFAULT '[]';
ALTER TABLE connections ADD COLUMN sealed_values text;
ALTER TABLE connections ADD COLUMN ca_certificate text;
ALTER TABLE connections ADD COLUMN oauth text;
ALTER TABLE connections ADD COLUMN sealed_client_secret text;

-- A sign-in to a connection that somebody has begun, by the digest of its OAuth state.
CREATE TABLE begun_sign_ins (
    digest text PRIMARY KEY,
    team_id uuid NOT NULL,
    connection_id uuid NOT NULL REFERENCES connections (id) ON DELETE CASCADE,
    user_id uuid NOT NULL,
    sealed text NOT NULL,
    expires_at bigint NOT NULL
);

-- Tokens for a connection. Their holder is a person, or the nil id for the team.
CREATE TABLE connection_tokens (
    connection_id uuid NOT NULL REFERENCES connections (id) ON DELETE CASCADE,
    holder_id uuid NOT NULL,
    team_id uuid NOT NULL,
    id uuid NOT NULL,
    sealed text NOT NULL,
    -- Until then, one node is refreshing them.
    claimed_until bigint NOT NULL,
    error text,
    created_at bigint NOT NULL,
    PRIMARY KEY (connection_id, holder_id)
);

-- What makes a credential one that an MCP client was granted.
CREATE TABLE client_grants (
    credential_id uuid PRIMARY KEY REFERENCES credentials (id) ON DELETE CASCADE,
    team_id uuid NOT NULL,
    agent text NOT NULL,
    client_digest text NOT NULL,
    -- How often its refresh token has been replaced, and when last.
    rotations bigint NOT NULL,
    rotated_at bigint NOT NULL
);

ALTER TABLE schedules ADD COLUMN slack_channel text;

CREATE TABLE slack_apps (
    team_id uuid PRIMARY KEY REFERENCES teams (id),
    id uuid NOT NULL UNIQUE,
    api_url text NOT NULL,
    entered_by_operator boolean NOT NULL,
    sealed text NOT NULL,
    uses_socket boolean NOT NULL,
    -- Where the admin who saved it had reached this server, for links.
    origin text NOT NULL,
    workspace_id text NOT NULL,
    workspace text NOT NULL,
    bot_user_id text NOT NULL,
    error text,
    updated_at bigint NOT NULL
);

CREATE TABLE slack_channels (
    team_id uuid NOT NULL REFERENCES slack_apps (team_id) ON DELETE CASCADE,
    id text NOT NULL,
    agent text NOT NULL,
    PRIMARY KEY (team_id, id)
);

-- A message from Slack and its answer, or a run whose result goes there.
CREATE TABLE slack_exchanges (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES slack_apps (team_id) ON DELETE CASCADE,
    -- The channel and the time of the message, by which Slack names it.
    message_key text NOT NULL,
    -- JSON. It is erased once its run has started.
    message text,
    channel text NOT NULL,
    thread text,
    person_id uuid,
    run_id uuid,
    conversation_id uuid,
    -- JSON: what has been posted so far.
    posted text NOT NULL,
    -- When a node may take it up. It is null once all is said.
    due_at bigint,
    -- That of the node which is at work on it, until `due_at`.
    claim uuid,
    created_at bigint NOT NULL,
    UNIQUE (team_id, message_key)
);
CREATE INDEX slack_exchanges_due ON slack_exchanges (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX slack_exchanges_by_thread ON slack_exchanges (team_id, channel, thread);
CREATE INDEX slack_exchanges_by_conversation ON slack_exchanges (conversation_id) WHERE conversation_id IS NOT NULL;
