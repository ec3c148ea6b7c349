// The stories that share the most accounts with one story's audience: those who responded to its posts.
// $story: story
// $limit: integer = 20
MATCH (:Story {key: $story})<-[:PART_OF]-(:News)<-[:ENGAGED]-(u:User)
MATCH (u)-[:ENGAGED]->(n:News)
MATCH (n)-[:PART_OF]->(s:Story)
WHERE s.key <> $story
WITH s, count(DISTINCT u.key) AS shared
RETURN s.number AS story, shared, s.found_false AS found_false, s.title AS title
ORDER BY shared DESC, story
LIMIT $limit;
