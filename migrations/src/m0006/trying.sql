-- An agent that has no version gets its first when a server starts.
CREATE TABLE agent_versions (
    agent_id uuid NOT NULL REFERENCES agents (id),
    version bigint NOT NULL,
    team_id uuid NOT NULL REFERENCES teams (id),
    -- JSON: the settings, the revision of each file, and the digest of each link's terms.
    makeup text NOT NULL,
    author text NOT NULL,
    run_id uuid,
    created_at bigint NOT NULL,
    PRIMARY KEY (agent_id, version)
);

CREATE TABLE link_terms (
    team_id uuid NOT NULL REFERENCES teams (id),
    digest text NOT NULL,
    terms text NOT NULL,
    PRIMARY KEY (team_id, digest)
);

CREATE TABLE drafts (
    agent_id uuid PRIMARY KEY REFERENCES agents (id),
    team_id uuid NOT NULL REFERENCES teams (id),
    -- JSON: the new value of each part, and the digest of the value that the part had when it was drafted.
    parts text NOT NULL,
    bases text NOT NULL,
    author text NOT NULL,
    updated_at bigint NOT NULL
);

-- A draft as it was when a trial began.
CREATE TABLE frozen_drafts (
    trial_id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    parts text NOT NULL
);

CREATE TABLE checks (
    agent_id uuid NOT NULL REFERENCES agents (id),
    name text NOT NULL,
    team_id uuid NOT NULL REFERENCES teams (id),
    input text NOT NULL,
    expect text NOT NULL,
    run_id uuid,
    updated_at bigint NOT NULL,
    PRIMARY KEY (agent_id, name)
);

CREATE TABLE judges (
    team_id uuid PRIMARY KEY REFERENCES teams (id),
    provider text,
    model text
);

-- A replay, or a run of an agent's checks.
CREATE TABLE trials (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    agent_id uuid NOT NULL REFERENCES agents (id),
    agent text NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    uses_draft boolean NOT NULL,
    -- A digest of the draft and the checks that it tried.
    edition text NOT NULL,
    max_cost bigint,
    max_parallel bigint NOT NULL,
    owner_id uuid NOT NULL,
    stopped_because text,
    created_at bigint NOT NULL,
    finished_at bigint
);
CREATE INDEX trials_by_agent ON trials (agent_id, id);
CREATE INDEX trials_unfinished ON trials (team_id) WHERE finished_at IS NULL;

CREATE TABLE trial_items (
    trial_id uuid NOT NULL REFERENCES trials (id),
    number bigint NOT NULL,
    team_id uuid NOT NULL REFERENCES teams (id),
    past_run_id uuid,
    check_name text,
    expect text,
    run_id uuid,
    has_ended boolean NOT NULL,
    findings text NOT NULL,
    PRIMARY KEY (trial_id, number)
);
CREATE INDEX trial_items_by_past_run ON trial_items (past_run_id) WHERE past_run_id IS NOT NULL;

ALTER TABLE agents ADD COLUMN requires_checks boolean NOT NULL DEFAULT false;
ALTER TABLE runs ADD COLUMN agent_version bigint;
ALTER TABLE runs ADD COLUMN trial_id uuid;
CREATE INDEX runs_by_trial ON runs (trial_id) WHERE trial_id IS NOT NULL;
