-- This format also has kinds of event that the one before would misread.

-- A member's token for one team. Only its hash is kept.
CREATE TABLE tokens (
    hash    BLOB PRIMARY KEY,
    name    TEXT    NOT NULL,
    team    TEXT    NOT NULL,
    role    TEXT    NOT NULL,
    created INTEGER NOT NULL, -- Unix milliseconds
    UNIQUE (name, team)
) STRICT;

-- Random keys that outlive the process, such as the one that signs sessions.
CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;
