// One writer at a time holds the graph's lock, so MERGE's own locking and second look-up are not needed.
UNWIND range(0, size($key) - 1) AS n
WITH n WHERE NOT EXISTS { (:User {key: $key[n]}) }
CREATE (:User {key: $key[n], id: $id[n], platform: $platform[n]});
