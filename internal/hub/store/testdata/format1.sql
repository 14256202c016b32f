-- A database of format 1: one team, with a snapshot and events on both sides of it.
PRAGMA application_id = 1215652972;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE events (
    team TEXT    NOT NULL,
    seq  INTEGER NOT NULL,
    at   INTEGER NOT NULL, -- Unix milliseconds
    kept INTEGER NOT NULL,
    body TEXT    NOT NULL,
    PRIMARY KEY (team, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO "events" VALUES('shop',1,1798880401000,0,'{"seq":1,"at":"2027-01-02T09:00:01Z","kind":"join","agent":"alice","profile":{},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',2,1798880401000,0,'{"seq":2,"at":"2027-01-02T09:00:01Z","kind":"intent","agent":"alice","text":"rework src/cart.go","targets":["src/cart.go"],"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',3,1798880402000,0,'{"seq":3,"at":"2027-01-02T09:00:02Z","kind":"join","agent":"bob","profile":{},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',4,1798880402000,0,'{"seq":4,"at":"2027-01-02T09:00:02Z","kind":"touch","agent":"bob","action":"edit","targets":["src/cart.go"],"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',5,1798880402000,0,'{"seq":5,"at":"2027-01-02T09:00:02Z","kind":"alert","agent":"alice","alert":{"kind":"overlap","with":["bob"],"target":"src/cart.go","own":"src/cart.go"},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',6,1798880402000,0,'{"seq":6,"at":"2027-01-02T09:00:02Z","kind":"alert","agent":"bob","alert":{"kind":"overlap","with":["alice"],"target":"src/cart.go","own":"src/cart.go"},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',7,1798880403000,2,'{"seq":7,"at":"2027-01-02T09:00:03Z","kind":"note","agent":"bob","id":"n1","text":"prices in src/cart.go are in cents: \u003c€, 円\u003e \u0026 \"so on\"","before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',8,1798880403000,0,'{"seq":8,"at":"2027-01-02T09:00:03Z","kind":"alert","agent":"alice","alert":{"kind":"context","with":["bob"],"id":"n1"},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',9,1798880404000,1,'{"seq":9,"at":"2027-01-02T09:00:04Z","kind":"message","agent":"bob","to":"alice","text":"leave src/cart.go to me","before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',10,1798880404000,0,'{"seq":10,"at":"2027-01-02T09:00:04Z","kind":"alert","agent":"alice","alert":{"kind":"message","with":["bob"],"text":"leave src/cart.go to me"},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',11,1798880405000,2,'{"seq":11,"at":"2027-01-02T09:00:05Z","kind":"ticket","agent":"alice","id":"t1","to":"bob","text":"review src/cart.go","before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',12,1798880405000,0,'{"seq":12,"at":"2027-01-02T09:00:05Z","kind":"alert","agent":"bob","alert":{"kind":"ticket","with":["alice"],"id":"t1"},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',13,1798880406000,2,'{"seq":13,"at":"2027-01-02T09:00:06Z","kind":"take","agent":"bob","id":"t1","before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',14,1798880407000,2,'{"seq":14,"at":"2027-01-02T09:00:07Z","kind":"close","agent":"bob","id":"t1","text":"reviewed","before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',15,1798880407000,0,'{"seq":15,"at":"2027-01-02T09:00:07Z","kind":"alert","agent":"alice","alert":{"kind":"ticket","with":["bob"],"id":"t1","closing":true},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',16,1798880408000,0,'{"seq":16,"at":"2027-01-02T09:00:08Z","kind":"touch","agent":"bob","action":"edit","targets":["src/tax.go"],"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',17,1798880409000,2,'{"seq":17,"at":"2027-01-02T09:00:09Z","kind":"note","agent":"bob","id":"n2","text":"VAT is rounded per line","before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',19,1798880411000,0,'{"seq":19,"at":"2027-01-02T09:00:11Z","kind":"forget","agent":"person","id":"n3","seqs":[18],"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',20,1798880412000,1,'{"seq":20,"at":"2027-01-02T09:00:12Z","kind":"message","agent":"bob","to":"alice","text":"sent after the snapshot","before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',21,1798880412000,0,'{"seq":21,"at":"2027-01-02T09:00:12Z","kind":"alert","agent":"alice","alert":{"kind":"message","with":["bob"],"text":"sent after the snapshot"},"before":"0001-01-01T00:00:00Z"}');
INSERT INTO "events" VALUES('shop',22,1798880413000,2,'{"seq":22,"at":"2027-01-02T09:00:13Z","kind":"ticket","agent":"bob","id":"t2","to":"person","text":"renew the certificate","before":"0001-01-01T00:00:00Z"}');
CREATE TABLE teams (
    name         TEXT PRIMARY KEY,
    snapshot_seq INTEGER NOT NULL DEFAULT 0,
    snapshot     BLOB
) STRICT;
INSERT INTO "teams" VALUES('shop',15,X'1F8B08000000000004FF9493D18EDA3C1085EFF729D0B936FF3F0E4B61FD1C7B0542954946598BC4EEC6666915E5DDAB495A9A348D4AEF4818CE9C39E7A345E47718BD55A86C4C9F7D480CA3156CC93E4598AC7B6AD13FC0B4F0B66618D8CAE50C8598AC8CE37C8DDFE491D9C320A36CB726BDA6EC955E0C91A1ED41BE4DCEA75EDBF9C4F2B145E2AF09060DDF427359C526FF3FB74DFAAF0C5028426D9D8739228EDE9F145C01932944E77331335FA70FE81452A80AF11C3EB8A9EC17335637C7CDA9537863DBF4335EC3A4E6CA9DC2FB95AF0C736C7171BE80F9F97B28DC5C7A8339E21CCEE223D9A664B13F565608370961FAAE0F79AB60657C6E3813C3F78579F07D2EB38572B8585583DE7E516F33D1AB39465B4A5FBF1F30A45FB1FDE071F8AB1456B5CCF7B6352DEE799EEC492EBF705AB09D3414F22A44E7CB21EB1F57087A0BB1EC0EE8A4A6BCB2AE8E7D2792DF34DAE2AE06A3772FFBFD9E9E49135177FA13BAD2DDE3E0EE46E06ED41C5C0C34D22F1A89847CBD26FD2AE493219290FE42A396331F206FF8E39DD43FB3F769B1C3297BB30EEF1B7BF8FA16072AB245C5ED23B58DDBCA8848211FF597115177EA9EBE070000FFFF2A94A0EC9F040000');
CREATE INDEX restored_events ON events (team, seq) WHERE kept = 2;
COMMIT;
