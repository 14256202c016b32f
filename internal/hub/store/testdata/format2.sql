-- A database of format 2: one team, with a snapshot, events on both sides of it, and a task.
PRAGMA application_id = 1215652972;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE events (
    team TEXT    NOT NULL,
    seq  INTEGER NOT NULL,
    at   INTEGER NOT NULL, -- Unix milliseconds
    kept INTEGER NOT NULL,
    body TEXT    NOT NULL,
    PRIMARY KEY (team, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO "events" VALUES('shop',1,1798880401000,0,'{"seq":1,"at":"2027-01-02T09:00:01Z","kind":"join","agent":"alice","profile":{}}');
INSERT INTO "events" VALUES('shop',2,1798880401000,0,'{"seq":2,"at":"2027-01-02T09:00:01Z","kind":"intent","agent":"alice","text":"rework src/cart.go","targets":["src/cart.go"]}');
INSERT INTO "events" VALUES('shop',3,1798880402000,0,'{"seq":3,"at":"2027-01-02T09:00:02Z","kind":"join","agent":"bob","profile":{}}');
INSERT INTO "events" VALUES('shop',4,1798880402000,0,'{"seq":4,"at":"2027-01-02T09:00:02Z","kind":"touch","agent":"bob","action":"edit","targets":["src/cart.go"]}');
INSERT INTO "events" VALUES('shop',5,1798880402000,0,'{"seq":5,"at":"2027-01-02T09:00:02Z","kind":"alert","agent":"alice","alert":{"kind":"overlap","with":["bob"],"target":"src/cart.go","own":"src/cart.go"}}');
INSERT INTO "events" VALUES('shop',6,1798880402000,0,'{"seq":6,"at":"2027-01-02T09:00:02Z","kind":"alert","agent":"bob","alert":{"kind":"overlap","with":["alice"],"target":"src/cart.go","own":"src/cart.go"}}');
INSERT INTO "events" VALUES('shop',7,1798880403000,2,'{"seq":7,"at":"2027-01-02T09:00:03Z","kind":"note","agent":"bob","id":"n1","text":"prices in src/cart.go are in cents: \u003c€, 円\u003e \u0026 \"so on\""}');
INSERT INTO "events" VALUES('shop',8,1798880403000,0,'{"seq":8,"at":"2027-01-02T09:00:03Z","kind":"alert","agent":"alice","alert":{"kind":"context","with":["bob"],"id":"n1"}}');
INSERT INTO "events" VALUES('shop',9,1798880404000,1,'{"seq":9,"at":"2027-01-02T09:00:04Z","kind":"message","agent":"bob","to":"alice","text":"leave src/cart.go to me"}');
INSERT INTO "events" VALUES('shop',10,1798880404000,0,'{"seq":10,"at":"2027-01-02T09:00:04Z","kind":"alert","agent":"alice","alert":{"kind":"message","with":["bob"],"text":"leave src/cart.go to me"}}');
INSERT INTO "events" VALUES('shop',11,1798880405000,2,'{"seq":11,"at":"2027-01-02T09:00:05Z","kind":"ticket","agent":"alice","id":"t1","to":"bob","text":"review src/cart.go"}');
INSERT INTO "events" VALUES('shop',12,1798880405000,0,'{"seq":12,"at":"2027-01-02T09:00:05Z","kind":"alert","agent":"bob","alert":{"kind":"ticket","with":["alice"],"id":"t1"}}');
INSERT INTO "events" VALUES('shop',13,1798880406000,2,'{"seq":13,"at":"2027-01-02T09:00:06Z","kind":"take","agent":"bob","id":"t1"}');
INSERT INTO "events" VALUES('shop',14,1798880407000,2,'{"seq":14,"at":"2027-01-02T09:00:07Z","kind":"close","agent":"bob","id":"t1","to":"alice","text":"reviewed"}');
INSERT INTO "events" VALUES('shop',15,1798880407000,0,'{"seq":15,"at":"2027-01-02T09:00:07Z","kind":"alert","agent":"alice","alert":{"kind":"ticket","with":["bob"],"id":"t1","closing":true}}');
INSERT INTO "events" VALUES('shop',16,1798880408000,0,'{"seq":16,"at":"2027-01-02T09:00:08Z","kind":"intent","agent":"alice","text":"rework src/tax.go","targets":["src/tax.go"]}');
INSERT INTO "events" VALUES('shop',17,1798880409000,0,'{"seq":17,"at":"2027-01-02T09:00:09Z","kind":"touch","agent":"bob","action":"edit","targets":["src/tax.go"]}');
INSERT INTO "events" VALUES('shop',18,1798880409000,0,'{"seq":18,"at":"2027-01-02T09:00:09Z","kind":"alert","agent":"alice","alert":{"kind":"overlap","with":["bob"],"target":"src/tax.go","own":"src/tax.go"}}');
INSERT INTO "events" VALUES('shop',19,1798880409000,0,'{"seq":19,"at":"2027-01-02T09:00:09Z","kind":"alert","agent":"bob","alert":{"kind":"overlap","with":["alice"],"target":"src/tax.go","own":"src/tax.go"}}');
INSERT INTO "events" VALUES('shop',20,1798880410000,2,'{"seq":20,"at":"2027-01-02T09:00:10Z","kind":"note","agent":"bob","id":"n2","text":"prices in src/tax.go are in cents: \u003c€, 円\u003e \u0026 \"so on\""}');
INSERT INTO "events" VALUES('shop',21,1798880410000,0,'{"seq":21,"at":"2027-01-02T09:00:10Z","kind":"alert","agent":"alice","alert":{"kind":"context","with":["bob"],"id":"n2"}}');
INSERT INTO "events" VALUES('shop',22,1798880411000,1,'{"seq":22,"at":"2027-01-02T09:00:11Z","kind":"message","agent":"bob","to":"alice","text":"leave src/tax.go to me"}');
INSERT INTO "events" VALUES('shop',23,1798880411000,0,'{"seq":23,"at":"2027-01-02T09:00:11Z","kind":"alert","agent":"alice","alert":{"kind":"message","with":["bob"],"text":"leave src/tax.go to me"}}');
INSERT INTO "events" VALUES('shop',24,1798880412000,2,'{"seq":24,"at":"2027-01-02T09:00:12Z","kind":"ticket","agent":"alice","id":"t2","to":"bob","text":"review src/tax.go"}');
INSERT INTO "events" VALUES('shop',25,1798880412000,0,'{"seq":25,"at":"2027-01-02T09:00:12Z","kind":"alert","agent":"bob","alert":{"kind":"ticket","with":["alice"],"id":"t2"}}');
INSERT INTO "events" VALUES('shop',26,1798880413000,2,'{"seq":26,"at":"2027-01-02T09:00:13Z","kind":"take","agent":"bob","id":"t2"}');
INSERT INTO "events" VALUES('shop',27,1798880414000,2,'{"seq":27,"at":"2027-01-02T09:00:14Z","kind":"close","agent":"bob","id":"t2","to":"alice","text":"reviewed"}');
INSERT INTO "events" VALUES('shop',28,1798880414000,0,'{"seq":28,"at":"2027-01-02T09:00:14Z","kind":"alert","agent":"alice","alert":{"kind":"ticket","with":["bob"],"id":"t2","closing":true}}');
CREATE TABLE task_events (
    task TEXT    NOT NULL,
    last INTEGER NOT NULL,
    body TEXT    NOT NULL,
    PRIMARY KEY (task, last)
) STRICT;
INSERT INTO "task_events" VALUES('task-mye9pmvamty5b5zy',2,'[{"seq":1,"prompt":[{"text":"hello, 円"}]},{"seq":2,"status":{"id":"task-mye9pmvamty5b5zy","context":"talk","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"queued","created":"2027-01-02T10:17:28.582362816Z","updated":"2027-01-02T10:17:28.582444818Z","usage":{}}}]');
INSERT INTO "task_events" VALUES('task-mye9pmvamty5b5zy',3,'[{"seq":3,"status":{"id":"task-mye9pmvamty5b5zy","context":"talk","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"working","created":"2027-01-02T10:17:28.582362816Z","updated":"2027-01-02T10:17:28.582965555Z","usage":{}}}]');
INSERT INTO "task_events" VALUES('task-mye9pmvamty5b5zy',5,'[{"seq":4,"update":{"reply":{"text":"hello, 円"}}},{"seq":5,"status":{"id":"task-mye9pmvamty5b5zy","context":"talk","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"completed","created":"2027-01-02T10:17:28.582362816Z","updated":"2027-01-02T10:17:28.5832977Z","usage":{}}}]');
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
INSERT INTO "tasks" VALUES('task-mye9pmvamty5b5zy','','shop','echo','talk','','','completed',0,1798885048583297700,5,'{"id":"task-mye9pmvamty5b5zy","context":"talk","peer":"echo","caller":{"team":"shop","local":true},"title":"hello, 円","state":"completed","created":"2027-01-02T10:17:28.582362816Z","updated":"2027-01-02T10:17:28.5832977Z","usage":{}}');
CREATE TABLE teams (
    name         TEXT PRIMARY KEY,
    snapshot_seq INTEGER NOT NULL DEFAULT 0,
    snapshot     BLOB
) STRICT;
INSERT INTO "teams" VALUES('shop',15,X'1F8B08000000000004FF9493D18EDA3C1085EFF729D0B936FF3F0E4B61FD1C7B0542954946598BC4EEC6666915E5DDAB495A9A348D4AEF6233CC9C39E7738BC8EF307AAB50D9983EFB9018462BD8927D8A3059F7D4A23FC0B4F0B66618D8CAE50C8598AC94E37C8DDFE4C8EC619051B65B935E53F64A2F86C8D0F620BF26E753DFDBF9C4F2D922F1D70483866FA1B9AC6293FF9FDB26FD57062814A1B6CEC31C1147F7270557C0640AB7D0143C7C46E773D1359FAC0FE81452A80A911F3EB8A9EC17331E648E9B53A7F0C6B6E96BBC8649CD953B85F72B5F19E6D8E2E27C01F3F3FF50B8B9F40673C4399C4552B24DC9B2C9B8B342B8891FD3BBDEEFAD8295F2B9E04C04DF07E6C1F716CD068A0722550DFDF68BFD36937E35C7684B89EEF70586202AB61F3CCE6195C2AA96FA5EB6A6C539CF9339C9E5174E0BB29386425E85E87C3978FD630BA170C196DD019DC49457D6D5B1CF44FC9B5A5BDCBBC1E8DDCB7EBFA767D244D49DFE44B164F738C3BB11C31B3567180398F40B4C52773089E43DE835E957790F6488C4AFBF80A965E307201C9EE349FD33869F16E39C62388BF33EB1E7B00F7400245BECB87D24C17170191129E4A3283322EA4EDDD3F7000000FFFF7EEA4B16B5040000');
CREATE INDEX restored_events ON events (team, seq) WHERE kept = 2;
CREATE INDEX tasks_by_time ON tasks (updated, id);
CREATE INDEX tasks_by_context ON tasks (context);
CREATE INDEX open_tasks ON tasks (id) WHERE open = 1;
COMMIT;
