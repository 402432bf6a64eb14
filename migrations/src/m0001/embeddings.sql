-- What memory search and the routing tests derive from memories and links. None of it is audited.

-- 384 little-endian floats. A memory has none until a search has needed it, and loses it when it is corrected.
CREATE TABLE memory_vectors (
    memory_id uuid PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    team_id uuid NOT NULL,
    vector bytea NOT NULL
);
CREATE INDEX memories_by_serial ON memories (team_id, agent_id, person_id, serial);

-- What the latest commit to change a parent's links found in those that it changed. No capability means no link.
CREATE TABLE links_before_edit (
    parent_id uuid NOT NULL,
    subagent text NOT NULL,
    team_id uuid NOT NULL,
    serial bigint NOT NULL,
    capability text,
    examples text NOT NULL,
    PRIMARY KEY (parent_id, subagent),
    FOREIGN KEY (team_id, parent_id) REFERENCES agents (team_id, id)
);
