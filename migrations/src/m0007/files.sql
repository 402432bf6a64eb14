-- The bytes of files, documents and skills, by their SHA-256. A team keeps each once, until its last use ends.
CREATE TABLE contents (
    team_id uuid NOT NULL REFERENCES teams (id),
    digest text NOT NULL,
    bytes bigint NOT NULL,
    uses bigint NOT NULL,
    PRIMARY KEY (team_id, digest)
);

CREATE TABLE content_pieces (
    team_id uuid NOT NULL,
    digest text NOT NULL,
    number bigint NOT NULL,
    piece bytea NOT NULL,
    PRIMARY KEY (team_id, digest, number)
);

-- The sum of a team's contents and passages, which its quota bounds.
CREATE TABLE storage (
    team_id uuid PRIMARY KEY REFERENCES teams (id),
    bytes bigint NOT NULL
);

CREATE TABLE files (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    owner_id uuid NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    bytes bigint NOT NULL,
    -- JSON: what reading it found.
    reading text NOT NULL,
    -- The digest of what a model is shown: its text, or an image of a size that providers take.
    shown_digest text,
    -- Until it is given to a run.
    expires_at bigint,
    created_at bigint NOT NULL
);
CREATE INDEX files_by_owner ON files (team_id, owner_id, id);
CREATE INDEX files_by_expiry ON files (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE run_files (
    run_id uuid NOT NULL,
    file_id uuid NOT NULL REFERENCES files (id),
    team_id uuid NOT NULL,
    conversation_id uuid NOT NULL,
    turn bigint NOT NULL,
    origin text NOT NULL,
    name text NOT NULL,
    PRIMARY KEY (run_id, file_id)
);
CREATE INDEX run_files_by_conversation ON run_files (conversation_id, turn);
CREATE INDEX run_files_by_file ON run_files (file_id);

CREATE TABLE libraries (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    description text NOT NULL,
    documents bigint NOT NULL,
    passages bigint NOT NULL,
    -- The folder that it is kept in step with.
    repository text,
    folder text NOT NULL,
    next_sync_at bigint,
    synced_at bigint,
    synced_commit text,
    sync_problems text NOT NULL,
    created_at bigint NOT NULL,
    UNIQUE (team_id, name)
);
CREATE INDEX libraries_by_next_sync ON libraries (next_sync_at) WHERE next_sync_at IS NOT NULL;

CREATE TABLE documents (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    library_id uuid NOT NULL REFERENCES libraries (id),
    name text NOT NULL,
    digest text NOT NULL,
    bytes bigint NOT NULL,
    reading text NOT NULL,
    text_bytes bigint NOT NULL,
    -- Git's id of the content, for one that came from the repository.
    blob_id text,
    updated_at bigint NOT NULL,
    UNIQUE (library_id, name)
);

-- A document's text, without gaps. `start` counts characters.
CREATE TABLE passages (
    id uuid PRIMARY KEY,
    team_id uuid NOT NULL,
    library_id uuid NOT NULL,
    document_id uuid NOT NULL REFERENCES documents (id),
    serial bigint NOT NULL,
    page bigint,
    start bigint NOT NULL,
    content text NOT NULL
);
CREATE INDEX passages_by_serial ON passages (library_id, serial, id);
CREATE INDEX passages_by_document ON passages (document_id, start);

-- `space` names the model that made a vector. It is empty for the built-in one.
CREATE TABLE passage_vectors (
    passage_id uuid PRIMARY KEY REFERENCES passages (id) ON DELETE CASCADE,
    team_id uuid NOT NULL,
    space text NOT NULL,
    vector bytea NOT NULL
);
ALTER TABLE memory_vectors ADD COLUMN space text NOT NULL DEFAULT '';

CREATE TABLE embedding_choices (
    team_id uuid PRIMARY KEY REFERENCES teams (id),
    provider text NOT NULL,
    model text NOT NULL,
    dimensions bigint
);

CREATE TABLE skills (
    team_id uuid NOT NULL REFERENCES teams (id),
    name text NOT NULL,
    description text NOT NULL,
    -- JSON: the path, digest and size of each file, SKILL.md among them.
    files text NOT NULL,
    revision bigint NOT NULL,
    updated_at bigint NOT NULL,
    PRIMARY KEY (team_id, name)
);

CREATE TABLE branches (
    run_id uuid NOT NULL REFERENCES runs (id),
    name text NOT NULL,
    team_id uuid NOT NULL,
    commit_id text NOT NULL,
    pull_request_url text,
    pull_request_error text,
    pushed_by uuid NOT NULL,
    created_at bigint NOT NULL,
    PRIMARY KEY (run_id, name)
);

-- The commit that the run's directory began from.
ALTER TABLE patches ADD COLUMN base text;
-- JSON: the files that the run shared.
ALTER TABLE runs ADD COLUMN files text;
ALTER TABLE agents ADD COLUMN libraries text NOT NULL DEFAULT '[]';
ALTER TABLE agents ADD COLUMN skills text NOT NULL DEFAULT '[]';
ALTER TABLE agents ADD COLUMN hosts text NOT NULL DEFAULT '[]';
