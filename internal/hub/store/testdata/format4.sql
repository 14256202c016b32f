-- A database of format 4: one team, with a note, a ticket, a task, a token and a revoked one.
PRAGMA application_id = 1215652972;
PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE events (
    team TEXT    NOT NULL,
    seq  INTEGER NOT NULL,
    at   INTEGER NOT NULL, -- Unix milliseconds
    kept INTEGER NOT NULL,
    body TEXT    NOT NULL,
    PRIMARY KEY (team, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO "events" VALUES('shop',1,1798906392778,0,'{"seq":1,"at":"2027-01-02T16:13:12.778Z","kind":"join","agent":"alice","profile":{}}');
INSERT INTO "events" VALUES('shop',2,1798906392778,2,'{"seq":2,"at":"2027-01-02T16:13:12.778Z","kind":"ticket","agent":"alice","call":"GRJQT2Q3J2H6","id":"t1","to":"person","text":"renew the certificate"}');
INSERT INTO "events" VALUES('shop',3,1798906392779,2,'{"seq":3,"at":"2027-01-02T16:13:12.779Z","kind":"note","agent":"alice","call":"THU3DLQ233KS","id":"n1","text":"prices are in cents"}');
INSERT INTO "events" VALUES('shop',4,1798906393770,0,'{"seq":4,"at":"2027-01-02T16:13:13.77Z","kind":"open"}');
CREATE TABLE revoked (
    hash BLOB PRIMARY KEY
) STRICT;
INSERT INTO "revoked" VALUES(X'23FB75693323B65CD56400545234B17576594258AB04506EF1B2C7460AC4EA73');
CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;
CREATE TABLE task_events (
    task TEXT    NOT NULL,
    last INTEGER NOT NULL,
    body TEXT    NOT NULL,
    PRIMARY KEY (task, last)
) STRICT;
INSERT INTO "task_events" VALUES('task-myemf4502255dwy6',2,'[{"seq":1,"prompt":[{"text":"hello, 円"}]},{"seq":2,"status":{"id":"task-myemf4502255dwy6","context":"ctx-myemf450i6neoltg","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"queued","created":"2027-01-02T16:13:12.75684461Z","updated":"2027-01-02T16:13:12.756850789Z","usage":{}}}]');
INSERT INTO "task_events" VALUES('task-myemf4502255dwy6',5,'[{"seq":3,"status":{"id":"task-myemf4502255dwy6","context":"ctx-myemf450i6neoltg","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"working","created":"2027-01-02T16:13:12.75684461Z","updated":"2027-01-02T16:13:12.757751983Z","usage":{}}},{"seq":4,"update":{"reply":{"text":"hello, 円"}}},{"seq":5,"status":{"id":"task-myemf4502255dwy6","context":"ctx-myemf450i6neoltg","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"completed","created":"2027-01-02T16:13:12.75684461Z","updated":"2027-01-02T16:13:12.757762869Z","usage":{}}}]');
CREATE TABLE tasks (
    id      TEXT PRIMARY KEY,
    member  TEXT    NOT NULL,
    team    TEXT    NOT NULL,
    peer    TEXT    NOT NULL,
    context TEXT    NOT NULL,
    dir     TEXT    NOT NULL,
    token   TEXT    NOT NULL,
    state   TEXT    NOT NULL,
    open    INTEGER NOT NULL, -- 1 until its state is final
    updated INTEGER NOT NULL, -- Unix nanoseconds
    last    INTEGER NOT NULL, -- the number of its last event
    body    TEXT    NOT NULL
) STRICT;
INSERT INTO "tasks" VALUES('task-myemf4502255dwy6','','shop','echo','ctx-myemf450i6neoltg','','','completed',0,1798906392757762869,5,'{"id":"task-myemf4502255dwy6","context":"ctx-myemf450i6neoltg","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"completed","created":"2027-01-02T16:13:12.75684461Z","updated":"2027-01-02T16:13:12.757762869Z","usage":{}}');
CREATE TABLE teams (
    name         TEXT PRIMARY KEY,
    snapshot_seq INTEGER NOT NULL DEFAULT 0,
    snapshot     BLOB
) STRICT;
INSERT INTO "teams" VALUES('shop',0,NULL);
CREATE TABLE tokens (
    hash    BLOB PRIMARY KEY,
    name    TEXT    NOT NULL,
    team    TEXT    NOT NULL,
    role    TEXT    NOT NULL,
    created INTEGER NOT NULL, -- Unix milliseconds
    UNIQUE (name, team)
) STRICT;
INSERT INTO "tokens" VALUES(X'DF65489716D559DA7AC15A12BFF6CB081C7298D0C11E8F32B0DAF2E8373A0A1A','ann','shop','',1798906393769);
CREATE INDEX restored_events ON events (team, seq) WHERE kept = 2;
CREATE INDEX tasks_by_time ON tasks (updated, id);
CREATE INDEX tasks_by_context ON tasks (context);
CREATE INDEX open_tasks ON tasks (id) WHERE open = 1;
COMMIT;
