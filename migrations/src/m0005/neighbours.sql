-- Conversations that were deleted, and whose runs past `erased_up_to` still hold text.
CREATE TABLE erasures (
    conversation_id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    erased_up_to uuid
);

-- Always empty: a row is added and removed in one transaction.
CREATE TABLE write_checks (
    id uuid PRIMARY KEY,
    filler text NOT NULL
);

-- For erasing a run's messages that were not yet delivered.
CREATE INDEX deliveries_by_run ON deliveries (run_id) WHERE run_id IS NOT NULL;

-- Finds the runs that are due, and those that are not parked, however many are.
CREATE INDEX runs_by_waking ON runs (wakes_at, leased_until) WHERE finished_at IS NULL;
