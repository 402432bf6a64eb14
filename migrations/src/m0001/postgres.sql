CREATE FUNCTION refuse_agent_change() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN RAISE EXCEPTION 'the kind, team and name of an agent never change'; END $$;

CREATE TRIGGER agents_are_fixed BEFORE UPDATE OF kind, team_id, name ON agents FOR EACH ROW
WHEN (new.kind <> old.kind OR new.team_id <> old.team_id OR new.name <> old.name)
EXECUTE FUNCTION refuse_agent_change();
