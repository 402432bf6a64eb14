ALTER TABLE agents ADD COLUMN delegation text NOT NULL DEFAULT 'full';
-- JSON: temperature, effort and max_output_tokens, where they are set.
ALTER TABLE agents ADD COLUMN tuning text NOT NULL DEFAULT '{}';

-- What a task read in tool results and wrote, counted once and without its fixed prompt.
ALTER TABLE runs ADD COLUMN tokens_worked bigint NOT NULL DEFAULT 0;
UPDATE runs SET tokens_worked = output_tokens + (
    SELECT coalesce(sum(length(item)), 0) / 4 FROM transcript_items
    WHERE run_id = runs.id AND item LIKE '{"type":"returned"%'
) WHERE report_status IS NOT NULL;

-- The whole of a tool result of which the transcript holds only a part.
CREATE TABLE long_results (
    run_id uuid NOT NULL REFERENCES runs (id),
    call bigint NOT NULL,
    team_id uuid NOT NULL,
    content text NOT NULL,
    PRIMARY KEY (run_id, call)
);

-- JSON: the names of a provider's extra headers, and an encrypted list of their names and values.
ALTER TABLE providers ADD COLUMN header_names text NOT NULL DEFAULT '[]';
ALTER TABLE providers ADD COLUMN sealed_headers text;

-- JSON: other rates for long prompts, or from a date on.
ALTER TABLE prices ADD COLUMN variants text NOT NULL DEFAULT '[]';
-- The provider in the public catalogue whose rates the price follows.
ALTER TABLE prices ADD COLUMN catalog text;
