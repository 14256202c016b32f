-- The hashes of revoked tokens, so that no backup brings one back.
CREATE TABLE revoked (
    hash BLOB PRIMARY KEY
) STRICT;
