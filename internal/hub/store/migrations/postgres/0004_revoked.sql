CREATE TABLE revoked (hash bytea PRIMARY KEY);
