UNWIND range(0, size($key) - 1) AS n
MATCH (f:FactCheck {key: $key[n]})
MATCH (s:Story {key: $story_key[n]})
CREATE (f)-[:CHECKS {similarity: $similarity[n]}]->(s);
