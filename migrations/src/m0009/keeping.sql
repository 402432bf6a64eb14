-- The hash before an entry and its own, as bytes. With them, `entry` has only what no other column does.
ALTER TABLE audit_entries ADD COLUMN hashes bytea;
-- JSON: the texts that the entry has by digest alone. They are erased with its run, or with the person in `texts_of`.
ALTER TABLE audit_entries ADD COLUMN texts text;
ALTER TABLE audit_entries ADD COLUMN texts_of uuid;
CREATE INDEX audit_entries_by_texts_of ON audit_entries (texts_of) WHERE texts_of IS NOT NULL;
-- JSON: the last entry that has expired. The seal covers it.
ALTER TABLE audit_chains ADD COLUMN cut text;
-- It is here and not with the team because every commit needs it, and reads this row anyway.
ALTER TABLE ledgers ADD COLUMN audit_text boolean NOT NULL DEFAULT true;

ALTER TABLE teams ADD COLUMN retention_days bigint;
ALTER TABLE teams ADD COLUMN audit_retention_days bigint;
ALTER TABLE teams ADD COLUMN hold boolean NOT NULL DEFAULT false;
-- A MAC of those three, so that writing to the database is not enough to have entries removed.
ALTER TABLE teams ADD COLUMN retention_seal text;
CREATE INDEX notices_by_run ON notices (run_id);
CREATE INDEX slack_exchanges_by_run ON slack_exchanges (run_id) WHERE run_id IS NOT NULL;

-- Null unless the user is disabled.
ALTER TABLE users ADD COLUMN disabled_by text;

-- The person whose own files a prompt has in it.
ALTER TABLE prompts ADD COLUMN person_id uuid;
UPDATE prompts SET person_id = started.on_behalf_of
FROM (
    SELECT team_id, on_behalf_of, substr(entry, instr(entry, '"prompt_digest":"') + 17, 64) AS digest
    FROM audit_entries WHERE action = 'run.started' AND entry LIKE '%"personal_files":%'
) AS started
WHERE prompts.team_id = started.team_id AND prompts.digest = started.digest;
CREATE INDEX prompts_by_person ON prompts (person_id) WHERE person_id IS NOT NULL;

-- The person whose message a check was made from. The run may expire before they are erased.
ALTER TABLE checks ADD COLUMN person_id uuid;
UPDATE checks SET person_id = (SELECT person_id FROM runs WHERE id = checks.run_id);

-- A person who is being erased, or was. It outlives their account.
CREATE TABLE erased_people (
    user_id uuid PRIMARY KEY,
    -- JSON: how many things of each kind have gone so far.
    erased text NOT NULL,
    shared_memories bigint NOT NULL,
    begun_at bigint NOT NULL,
    finished_at bigint
);

-- What a directory has said of users and groups over SCIM. Each `name_key` is a name in lower case.
CREATE TABLE directory_users (
    user_id uuid PRIMARY KEY REFERENCES users (id),
    name_key text NOT NULL UNIQUE,
    external_id text,
    -- JSON, as SCIM has it.
    profile text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE INDEX directory_users_by_external_id ON directory_users (external_id);

CREATE TABLE directory_groups (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    name_key text NOT NULL UNIQUE,
    external_id text,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);

CREATE TABLE directory_members (
    group_id uuid NOT NULL REFERENCES directory_groups (id) ON DELETE CASCADE,
    user_id uuid NOT NULL REFERENCES directory_users (user_id) ON DELETE CASCADE,
    PRIMARY KEY (group_id, user_id)
);
CREATE INDEX directory_members_by_user ON directory_members (user_id);

-- An operator's cap on a team or, under the nil id, on all teams together.
CREATE TABLE operator_budgets (
    team_id uuid PRIMARY KEY,
    daily bigint,
    monthly bigint
);

-- What the runs for a person have spent.
CREATE TABLE person_spend (
    team_id uuid NOT NULL,
    person_id uuid NOT NULL,
    day bigint NOT NULL,
    calls bigint NOT NULL,
    unpriced_calls bigint NOT NULL,
    cost bigint NOT NULL,
    PRIMARY KEY (team_id, person_id, day)
);
-- Runs from before this version count on the day that they began, and each as one call.
INSERT INTO person_spend
SELECT team_id, person_id, created_at / 86400000 * 86400000, count(*), sum(CASE WHEN unpriced THEN 1 ELSE 0 END), sum(cost)
FROM runs WHERE person_id IS NOT NULL GROUP BY team_id, person_id, created_at / 86400000 * 86400000;

-- A budget that was nearly spent in the day or month which ends at `ends_at`.
CREATE TABLE budget_warnings (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    holder text NOT NULL,
    -- That of the agent or the person, or else the nil id.
    holder_id uuid NOT NULL,
    period text NOT NULL,
    cap bigint NOT NULL,
    dismissed boolean NOT NULL,
    ends_at bigint NOT NULL,
    created_at bigint NOT NULL,
    UNIQUE (team_id, holder, holder_id, period, ends_at, cap)
);
