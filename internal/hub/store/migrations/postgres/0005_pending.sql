-- The SQLite migration of this number explains the tables.

CREATE TABLE notices (
    team text COLLATE "C" NOT NULL,
    seq  bigint NOT NULL,
    PRIMARY KEY (team, seq)
);

CREATE TABLE task_messages (
    digest  text COLLATE "C" NOT NULL,
    sent_to text COLLATE "C" NOT NULL,
    task    text COLLATE "C" NOT NULL,
    seq     bigint NOT NULL,
    PRIMARY KEY (digest, sent_to)
);

CREATE INDEX task_messages_by_task ON task_messages (task);

CREATE TABLE webhooks (
    task     text COLLATE "C" NOT NULL,
    member   text COLLATE "C" NOT NULL,
    id       text COLLATE "C" NOT NULL,
    body     text   NOT NULL,
    notified bigint NOT NULL,
    expires  bigint NOT NULL,
    sender   bigint NOT NULL,
    PRIMARY KEY (task, member, id)
);

CREATE TABLE dashboard_sessions (
    hash    bytea PRIMARY KEY,
    expires bigint NOT NULL
);

CREATE TRIGGER dashboard_session_ended AFTER DELETE ON dashboard_sessions
    FOR EACH ROW EXECUTE FUNCTION tell_of_tokens();
