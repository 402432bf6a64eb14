CREATE TRIGGER agents_are_fixed BEFORE UPDATE OF kind, team_id, name ON agents
WHEN new.kind <> old.kind OR new.team_id <> old.team_id OR new.name <> old.name
BEGIN SELECT RAISE(ABORT, 'the kind, team and name of an agent never change'); END;

-- Without statistics, SQLite takes a team's id to pick out ten rows, and reads a whole team where a narrower index
-- would do. Fixed ones give every installation the same plans: rows in the index, then rows for each longer prefix.
ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1 (tbl, idx, stat) VALUES
    ('runs', 'sqlite_autoindex_runs_1', '1000000 1'),
    ('runs', 'runs_by_team', '1000000 500000 1'),
    ('runs', 'runs_by_agent', '1000000 50000 1'),
    ('runs', 'runs_by_conversation', '500000 4 1'),
    ('runs', 'runs_by_parent', '500000 2 1'),
    ('runs', 'runs_unfinished', '200 100 20'),
    ('runs', 'runs_by_idempotency_key', '100000 50000 5000 1'),
    ('conversations', 'sqlite_autoindex_conversations_1', '100000 1'),
    ('conversations', 'conversations_by_team', '100000 50000 1'),
    ('audit_entries', 'sqlite_autoindex_audit_entries_1', '10000000 5000000 1'),
    ('audit_entries', 'sqlite_autoindex_audit_entries_2', '10000000 500000 1'),
    ('audit_entries', 'audit_entries_by_run', '10000000 8'),
    ('audit_entries', 'audit_entries_by_parent_run', '5000000 12');
ANALYZE sqlite_schema;
