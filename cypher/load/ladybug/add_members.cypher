LOAD FROM $rows
MATCH (u:User {key: user_key})
MATCH (g:CoordinatedGroup {key: group_key})
CREATE (u)-[:MEMBER_OF]->(g);
