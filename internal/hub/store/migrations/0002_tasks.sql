-- body is the task as JSON; the columns before it are there to select by. A context
-- has no row of its own: its folder and token are those of its latest tasks.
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

CREATE INDEX tasks_by_time ON tasks (updated, id);
CREATE INDEX tasks_by_context ON tasks (context);
CREATE INDEX open_tasks ON tasks (id) WHERE open = 1;

-- body is a JSON array of the events that one commit added to a task, up to the
-- one numbered last.
CREATE TABLE task_events (
    task TEXT    NOT NULL,
    last INTEGER NOT NULL,
    body TEXT    NOT NULL,
    PRIMARY KEY (task, last)
) STRICT;
