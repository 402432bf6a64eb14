-- When a parked run is to be taken up again. It is null for every other run.
ALTER TABLE runs ADD COLUMN wakes_at bigint;

-- Failed sign-ins since an account's last one that succeeded. The nil id counts those for addresses with no account.
CREATE TABLE failed_sign_ins (
    user_id uuid PRIMARY KEY,
    failures bigint NOT NULL
);
