LOAD FROM $rows
MATCH (n:News {key: key})
MATCH (other:News {key: other_key})
CREATE (n)-[:SAME_CLAIM {similarity: similarity, matched_by: matched_by}]->(other);
