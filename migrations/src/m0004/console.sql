-- A conversation's latest turn. Runs' ids sort by age, so this orders conversations by their last activity.
ALTER TABLE conversations ADD COLUMN last_run_id uuid;
ALTER TABLE conversations ADD COLUMN active_at bigint NOT NULL DEFAULT 0;
UPDATE conversations SET last_run_id = coalesce((
    SELECT id FROM runs WHERE conversation_id = conversations.id AND parent_run_id IS NULL ORDER BY turn DESC LIMIT 1
), id);
UPDATE conversations SET active_at = coalesce((SELECT created_at FROM runs WHERE id = last_run_id), created_at);
CREATE INDEX conversations_by_activity ON conversations (team_id, last_run_id);

-- The start of a run's first message, or a task's description. Of older runs it is known only for first turns.
ALTER TABLE runs ADD COLUMN request text;
UPDATE runs SET request = (SELECT title FROM conversations WHERE id = runs.conversation_id)
WHERE parent_run_id IS NULL AND turn = 1;

-- Calls of a model that had no price. For older ones, that is judged by the prices of today.
ALTER TABLE spend ADD COLUMN unpriced_calls bigint NOT NULL DEFAULT 0;
UPDATE spend SET unpriced_calls = calls WHERE cost = 0 AND model <> 'rehearsal' AND NOT EXISTS (
    SELECT 1 FROM prices WHERE team_id = spend.team_id AND model = spend.model
);
-- Whether the run, or a child that has ended, made such a call.
ALTER TABLE runs ADD COLUMN unpriced boolean NOT NULL DEFAULT false;
UPDATE runs SET unpriced = true WHERE cost = 0 AND input_tokens > 0 AND agent_id IN (
    SELECT agent_id FROM spend WHERE unpriced_calls > 0
);

-- The person, or the agent by its token, who sent a steering message.
ALTER TABLE inbox_messages ADD COLUMN sender_id uuid;

-- JSON: the examples that go with an imported subagent's proposed capability.
ALTER TABLE agents ADD COLUMN proposed_examples text NOT NULL DEFAULT '[]';

-- What a tool call was about. The entry holds only its digest, so that it can be erased with its conversation.
ALTER TABLE audit_entries ADD COLUMN target text;
