UNWIND range(0, size($user_key) - 1) AS n
MATCH (u:User {key: $user_key[n]})
MATCH (g:CoordinatedGroup {key: $group_key[n]})
CREATE (u)-[:MEMBER_OF]->(g);
