-- A team's state is its snapshot plus the events after snapshot_seq.
CREATE TABLE teams (
    name         TEXT PRIMARY KEY,
    snapshot_seq INTEGER NOT NULL DEFAULT 0,
    snapshot     BLOB
) STRICT;

-- body is the event as JSON. kept is 0 for activity, which is pruned; 1 for what
-- stays until it is deleted; and 2 for what is also read at every start.
CREATE TABLE events (
    team TEXT    NOT NULL,
    seq  INTEGER NOT NULL,
    at   INTEGER NOT NULL, -- Unix milliseconds
    kept INTEGER NOT NULL,
    body TEXT    NOT NULL,
    PRIMARY KEY (team, seq)
) STRICT, WITHOUT ROWID;

CREATE INDEX restored_events ON events (team, seq) WHERE kept = 2;
