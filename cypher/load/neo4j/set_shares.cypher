UNWIND range(0, size($key) - 1) AS n
MATCH (:Interaction {key: $key[n]})-[e:SHARES]->()
SET e.carries = $carries[n];
