// The stories that share the most accounts with one story's audience: those who responded to its posts.
// $story: key
// $limit: integer = 20
MATCH (:Story {key: $story})<-[:PART_OF]-(:News)<-[:ENGAGED]-(u:User)
WITH DISTINCT u
MATCH (u)-[:ENGAGED]->(:News)-[:PART_OF]->(s:Story)
WHERE s.key <> $story
RETURN s.number AS story, count(DISTINCT u) AS shared, s.found_false AS found_false, s.title AS title
ORDER BY shared DESC, story
LIMIT $limit;
