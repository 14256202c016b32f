-- The first tables are those of the SQLite migrations up to this number, which
-- explain them. Text is compared as bytes, as it is there. A folder's name and a
-- peer's token need not be UTF-8, and jsonb would refuse an escaped NUL in a body.

CREATE TABLE huddle (format integer NOT NULL);
INSERT INTO huddle VALUES (0);

CREATE TABLE teams (
    name         text COLLATE "C" PRIMARY KEY,
    snapshot_seq bigint NOT NULL DEFAULT 0,
    snapshot     bytea
);

CREATE TABLE events (
    team text COLLATE "C" NOT NULL,
    seq  bigint   NOT NULL,
    at   bigint   NOT NULL,
    kept smallint NOT NULL,
    body text     NOT NULL,
    PRIMARY KEY (team, seq)
);

CREATE INDEX restored_events ON events (team, seq) WHERE kept = 2;

CREATE TABLE tasks (
    id      text COLLATE "C" PRIMARY KEY,
    member  text COLLATE "C" NOT NULL,
    team    text COLLATE "C" NOT NULL,
    peer    text COLLATE "C" NOT NULL,
    context text COLLATE "C" NOT NULL,
    dir     bytea    NOT NULL,
    token   bytea    NOT NULL,
    state   text     NOT NULL,
    open    smallint NOT NULL,
    updated bigint   NOT NULL,
    last    bigint   NOT NULL,
    body    text     NOT NULL,
    runner  bigint   NOT NULL DEFAULT current_setting('huddle.replica')::bigint -- the replica that may change it
);

CREATE INDEX tasks_by_time ON tasks (updated, id);
CREATE INDEX tasks_by_context ON tasks (context);
CREATE INDEX open_tasks ON tasks (id) WHERE open = 1;

CREATE TABLE task_events (
    task text COLLATE "C" NOT NULL,
    last bigint NOT NULL,
    body text   NOT NULL,
    PRIMARY KEY (task, last)
);

CREATE TABLE tokens (
    hash    bytea PRIMARY KEY,
    name    text COLLATE "C" NOT NULL,
    team    text COLLATE "C" NOT NULL,
    role    text   NOT NULL,
    created bigint NOT NULL,
    UNIQUE (name, team)
);

CREATE FUNCTION tell_of_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('huddle', 'tokens');
    RETURN NULL;
END $$;

CREATE TRIGGER tokens_changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON tokens
    FOR EACH STATEMENT EXECUTE FUNCTION tell_of_tokens();

CREATE TABLE secrets (
    name  text COLLATE "C" PRIMARY KEY,
    value bytea NOT NULL
);

-- One run of a hub. Its row stays for a day after it has gone.
CREATE TABLE replicas (
    id   bigint PRIMARY KEY,
    term bigint  NOT NULL, -- the advisory lock that its session holds
    beat bigint  NOT NULL DEFAULT 0,
    gone boolean NOT NULL DEFAULT false,
    seen timestamptz NOT NULL DEFAULT now(),
    home text    NOT NULL DEFAULT '',
    card text    NOT NULL DEFAULT '{}' -- JSON: its address, certificate and tokens' hashes
);

-- The number of a replica's last commit, from which it learns the outcome of one
-- whose answer was lost. It is apart from the replica's row, so that a long commit
-- never holds up a heartbeat.
CREATE TABLE commits (
    replica bigint PRIMARY KEY REFERENCES replicas ON DELETE CASCADE,
    last    bigint NOT NULL
);

-- A team is led by the session that holds its term's lock, or else by nobody.
CREATE TABLE leads (
    team text COLLATE "C" PRIMARY KEY,
    term bigint NOT NULL
);
