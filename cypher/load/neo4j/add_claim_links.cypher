UNWIND range(0, size($key) - 1) AS n
MATCH (news:News {key: $key[n]})
MATCH (other:News {key: $other_key[n]})
CREATE (news)-[:SAME_CLAIM {similarity: $similarity[n], matched_by: $matched_by[n]}]->(other);
