-- The events for which notify_command has yet to run. The text stays in the event, so
-- that forgetting the event leaves no copy.
CREATE TABLE notices (
    team TEXT    NOT NULL,
    seq  INTEGER NOT NULL,
    PRIMARY KEY (team, seq)
) STRICT, WITHOUT ROWID;

-- The messages that tasks have accepted, by which a retry is recognised.
CREATE TABLE task_messages (
    digest  TEXT    NOT NULL, -- of the caller, the peer, the message's id and its prompt
    sent_to TEXT    NOT NULL, -- the task or context that the message named, if any
    task    TEXT    NOT NULL,
    seq     INTEGER NOT NULL, -- the task's event that records it
    PRIMARY KEY (digest, sent_to)
) STRICT, WITHOUT ROWID;

CREATE INDEX task_messages_by_task ON task_messages (task);

-- A2A push configs. body holds the caller's credentials, so no backup has this table.
CREATE TABLE webhooks (
    task     TEXT    NOT NULL,
    member   TEXT    NOT NULL, -- who set it
    id       TEXT    NOT NULL,
    body     TEXT    NOT NULL,
    notified INTEGER NOT NULL, -- the task's last event that needs no notification
    expires  INTEGER NOT NULL, -- Unix milliseconds; 0 until the task's end has been sent
    sender   INTEGER NOT NULL, -- the replica that sends its notifications; 0 on SQLite
    PRIMARY KEY (task, member, id)
) STRICT;

-- The browsers that are signed in to the dashboard. No backup has this table.
CREATE TABLE dashboard_sessions (
    hash    BLOB    PRIMARY KEY, -- SHA-256 of the session's token
    expires INTEGER NOT NULL     -- Unix milliseconds
) STRICT;
