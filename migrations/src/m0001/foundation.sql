-- Times are milliseconds since 1970 and money is micro-dollars. JSON is kept as text, which keeps its key order.

CREATE TABLE keys (
    id text PRIMARY KEY,
    purpose text NOT NULL,
    wrapped text NOT NULL,
    created_at bigint NOT NULL
);

CREATE TABLE users (
    id uuid PRIMARY KEY,
    email text NOT NULL UNIQUE,
    password_hash text NOT NULL,
    operator boolean NOT NULL,
    created_at bigint NOT NULL
);

-- An account's name at an OpenID provider.
CREATE TABLE identities (
    issuer text NOT NULL,
    subject text NOT NULL,
    user_id uuid NOT NULL REFERENCES users (id),
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
);

-- It is asked for once last_step is set, which is the time step of the latest code that was accepted.
CREATE TABLE second_factors (
    user_id uuid PRIMARY KEY REFERENCES users (id),
    sealed_secret text NOT NULL,
    last_step bigint
);

CREATE TABLE login_attempts (
    email_digest text PRIMARY KEY,
    attempts bigint NOT NULL,
    since bigint NOT NULL
);
CREATE INDEX login_attempts_by_age ON login_attempts (since);

CREATE TABLE teams (
    id uuid PRIMARY KEY,
    name text NOT NULL UNIQUE,
    title text NOT NULL,
    rehearses boolean NOT NULL,
    created_at bigint NOT NULL
);

-- The row that every commit locks first: one for each team, and one with the nil id for the installation.
CREATE TABLE ledgers (
    team_id uuid PRIMARY KEY,
    revision bigint NOT NULL,
    entries bigint NOT NULL
);

CREATE TABLE members (
    team_id uuid NOT NULL REFERENCES teams (id),
    user_id uuid NOT NULL REFERENCES users (id),
    role text NOT NULL CHECK (role IN ('admin', 'member', 'auditor')),
    created_at bigint NOT NULL,
    PRIMARY KEY (team_id, user_id)
);
CREATE INDEX members_by_user ON members (user_id);

-- A login has no team. An API key has one, and ends with its owner's membership.
CREATE TABLE credentials (
    id uuid PRIMARY KEY,
    digest text NOT NULL UNIQUE,
    user_id uuid NOT NULL REFERENCES users (id),
    team_id uuid,
    name text NOT NULL,
    expires_at bigint,
    created_at bigint NOT NULL,
    FOREIGN KEY (team_id, user_id) REFERENCES members (team_id, user_id) ON DELETE CASCADE
);
CREATE INDEX credentials_by_user ON credentials (user_id);

CREATE TABLE setup_links (
    digest text PRIMARY KEY,
    expires_at bigint NOT NULL
);

CREATE TABLE invitations (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    digest text NOT NULL UNIQUE,
    email text NOT NULL,
    role text NOT NULL,
    invited_by uuid NOT NULL,
    expires_at bigint NOT NULL,
    created_at bigint NOT NULL,
    FOREIGN KEY (team_id, invited_by) REFERENCES members (team_id, user_id) ON DELETE CASCADE
);

CREATE TABLE providers (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    api text NOT NULL,
    base_url text NOT NULL,
    sealed_key text,
    default_model text NOT NULL,
    entered_by_operator boolean NOT NULL,
    is_default boolean NOT NULL,
    created_at bigint NOT NULL,
    UNIQUE (team_id, name)
);

-- Per million tokens.
CREATE TABLE prices (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    model text NOT NULL,
    input bigint NOT NULL,
    output bigint NOT NULL,
    cache_read bigint NOT NULL,
    cache_write bigint NOT NULL,
    UNIQUE (team_id, model)
);

-- The holder is an agent or the team itself.
CREATE TABLE budgets (
    team_id uuid NOT NULL REFERENCES teams (id),
    holder_id uuid NOT NULL,
    daily bigint,
    monthly bigint,
    PRIMARY KEY (team_id, holder_id)
);

-- parent_id is the nil id for work that was not delegated.
CREATE TABLE spend (
    team_id uuid NOT NULL,
    day bigint NOT NULL,
    agent_id uuid NOT NULL,
    parent_id uuid NOT NULL,
    model text NOT NULL,
    calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cache_read_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    cost bigint NOT NULL,
    PRIMARY KEY (team_id, day, agent_id, parent_id, model)
);

CREATE TABLE agents (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('agent', 'subagent')),
    title text NOT NULL,
    state text NOT NULL,
    provider text,
    model text,
    task_models text NOT NULL,
    profile text NOT NULL,
    tools text,
    limits text NOT NULL,
    memory_scope text NOT NULL,
    -- The tools that it is granted, by connection.
    connections text NOT NULL,
    repository text,
    network boolean NOT NULL,
    -- When it last began to bootstrap, and the capability line that it then proposed for itself.
    bootstrap_began_at bigint,
    proposed_capability text,
    token_id uuid,
    created_at bigint NOT NULL,
    UNIQUE (team_id, name),
    UNIQUE (team_id, id),
    UNIQUE (team_id, id, kind)
);

-- person_id is the nil id for the file that everybody shares.
CREATE TABLE file_revisions (
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    person_id uuid NOT NULL,
    file text NOT NULL,
    version bigint NOT NULL,
    content text NOT NULL,
    author text NOT NULL,
    run_id uuid,
    created_at bigint NOT NULL,
    PRIMARY KEY (agent_id, person_id, file, version),
    FOREIGN KEY (team_id, agent_id) REFERENCES agents (team_id, id)
);

-- A change to a file that waits for an admin. `version` is the one that it would replace.
CREATE TABLE proposals (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    agent text NOT NULL,
    file text NOT NULL,
    version bigint NOT NULL,
    content text NOT NULL,
    run_id uuid,
    person_id uuid,
    status text NOT NULL,
    created_at bigint NOT NULL,
    FOREIGN KEY (team_id, agent_id) REFERENCES agents (team_id, id)
);
CREATE INDEX proposals_by_team ON proposals (team_id, status, id);

-- A memory without a person is shared. Its serial is higher than that of any which the team wrote in an earlier commit.
CREATE TABLE memories (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    person_id uuid,
    serial bigint NOT NULL,
    content text NOT NULL,
    author text NOT NULL,
    run_id uuid,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    FOREIGN KEY (team_id, agent_id) REFERENCES agents (team_id, id)
);
CREATE INDEX memories_by_agent ON memories (agent_id, id);

-- Both ends share one team_id and each is tied to its kind, so no link can cross teams or start at a subagent.
CREATE TABLE links (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    parent_id uuid NOT NULL,
    parent_kind text NOT NULL DEFAULT 'agent' CHECK (parent_kind = 'agent'),
    subagent_id uuid NOT NULL,
    subagent_kind text NOT NULL DEFAULT 'subagent' CHECK (subagent_kind = 'subagent'),
    capability text NOT NULL,
    examples text NOT NULL,
    shares_directory boolean NOT NULL,
    node_label text,
    revision bigint NOT NULL,
    created_at bigint NOT NULL,
    UNIQUE (parent_id, subagent_id),
    FOREIGN KEY (team_id, parent_id, parent_kind) REFERENCES agents (team_id, id, kind),
    FOREIGN KEY (team_id, subagent_id, subagent_kind) REFERENCES agents (team_id, id, kind)
);
CREATE INDEX links_by_team ON links (team_id, subagent_id);

-- The owner is the person, or the agent by its token, who began it.
CREATE TABLE conversations (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    agent text NOT NULL,
    owner_id uuid NOT NULL,
    title text NOT NULL,
    shared boolean NOT NULL,
    created_at bigint NOT NULL
);
CREATE INDEX conversations_by_team ON conversations (team_id, id);

-- A system prompt with its tool list, stored once however many runs it starts.
CREATE TABLE prompts (
    team_id uuid NOT NULL,
    digest text NOT NULL,
    content text NOT NULL,
    PRIMARY KEY (team_id, digest)
);

CREATE TABLE runs (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    agent text NOT NULL,
    conversation_id uuid NOT NULL,
    turn bigint NOT NULL,
    parent_run_id uuid,
    parent_agent_id uuid,
    owner_id uuid NOT NULL,
    person_id uuid,
    assignment text NOT NULL,
    idempotency_key text,
    request_digest text,
    status text NOT NULL,
    stop text,
    inbox bigint NOT NULL,
    -- How many of its approvals have been decided.
    decisions bigint NOT NULL,
    -- Its transcript holds a summary that stands for all earlier turns.
    compacted boolean NOT NULL,
    output text,
    error text,
    report text,
    report_status text,
    tokens_returned bigint NOT NULL,
    -- What the run's own calls used, then what its ended children did.
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost bigint NOT NULL,
    children_input_tokens bigint NOT NULL,
    children_output_tokens bigint NOT NULL,
    children_cost bigint NOT NULL,
    reserved_tokens bigint NOT NULL,
    reserved_cost bigint NOT NULL,
    -- A root run's lease covers its children, whose own never lapses. leased_until is 0 while a run waits for a worker.
    -- A child with a node_label has a lease of its own, on a node with that label. `node` is where its directories are.
    node_label text,
    node text,
    epoch bigint NOT NULL,
    leased_until bigint NOT NULL,
    takeovers bigint NOT NULL,
    created_at bigint NOT NULL,
    started_at bigint,
    finished_at bigint,
    FOREIGN KEY (team_id, agent_id) REFERENCES agents (team_id, id)
);
CREATE INDEX runs_by_team ON runs (team_id, id);
CREATE INDEX runs_by_agent ON runs (agent_id, id);
CREATE INDEX runs_by_conversation ON runs (conversation_id, turn) WHERE parent_run_id IS NULL;
CREATE INDEX runs_by_parent ON runs (parent_run_id, id) WHERE parent_run_id IS NOT NULL;
CREATE INDEX runs_unfinished ON runs (team_id, leased_until) WHERE finished_at IS NULL;
CREATE UNIQUE INDEX runs_by_idempotency_key ON runs (team_id, owner_id, idempotency_key)
    WHERE idempotency_key IS NOT NULL;

CREATE TABLE transcript_items (
    team_id uuid NOT NULL,
    run_id uuid NOT NULL,
    seq bigint NOT NULL,
    time bigint NOT NULL,
    format bigint NOT NULL,
    item text NOT NULL,
    PRIMARY KEY (run_id, seq)
);

CREATE TABLE inbox_messages (
    team_id uuid NOT NULL,
    run_id uuid NOT NULL REFERENCES runs (id),
    seq bigint NOT NULL,
    -- Null for a message from a person.
    parent_call bigint,
    text text NOT NULL,
    PRIMARY KEY (run_id, seq)
);

-- A board belongs to one call of a parent's run. The calls that add and claim are kept so that neither happens twice.
CREATE TABLE board_items (
    team_id uuid NOT NULL,
    run_id uuid NOT NULL REFERENCES runs (id),
    call bigint NOT NULL,
    number bigint NOT NULL,
    text text NOT NULL,
    added_by uuid,
    added_in_call bigint,
    claimed_by uuid,
    claimed_in_call bigint,
    PRIMARY KEY (run_id, call, number)
);

-- A chain's id is that of its agent or team. The seal is made with a key that the database never holds in clear.
CREATE TABLE audit_chains (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    seq bigint NOT NULL,
    hash text NOT NULL,
    seal text NOT NULL
);

-- `entry` is the record. The other columns repeat parts of it for filtering, and verifying compares them with it.
CREATE TABLE audit_entries (
    team_id uuid NOT NULL,
    position bigint NOT NULL,
    chain_id uuid NOT NULL,
    seq bigint NOT NULL,
    time bigint NOT NULL,
    action text NOT NULL,
    outcome text NOT NULL,
    actor_id uuid,
    on_behalf_of uuid,
    tool text,
    run_id uuid,
    parent_run_id uuid,
    entry text NOT NULL,
    PRIMARY KEY (team_id, position),
    UNIQUE (chain_id, seq)
);
CREATE INDEX audit_entries_by_run ON audit_entries (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX audit_entries_by_parent_run ON audit_entries (parent_run_id) WHERE parent_run_id IS NOT NULL;

-- Which values occur in each full block of a chain's entries, or under the greatest id, of all a team's entries.
CREATE TABLE audit_blocks (
    team_id uuid NOT NULL,
    series_id uuid NOT NULL,
    last_number bigint NOT NULL,
    earliest bigint NOT NULL,
    latest bigint NOT NULL,
    facets text NOT NULL,
    PRIMARY KEY (team_id, series_id, last_number)
);
