// The accounts that denied one cascade and when, the earliest first.
// $dataset: text
// $id: text
// $limit: integer = 50
MATCH (n:News {key: $dataset + ':' + $id})<-[:ENGAGED]-(u:User)-[:WROTE]->(i:Interaction)
WHERE i.news_key = $dataset + ':' + $id AND i.stance = 'deny'
RETURN i.posted_at AS time, i.age / 60 AS minutes, i.stage AS stage, i.user_id AS account, i.id AS id,
    i.reach AS reach, i.text AS text
ORDER BY minutes, id
LIMIT $limit;
