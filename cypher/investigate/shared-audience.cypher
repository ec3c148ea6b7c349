// The pairs, among the riskiest cascades, that have the most accounts in common.
// $dataset: text = ''
// $risk: number = 0.5
// $cascades: integer = 200
// $limit: integer = 20
MATCH (n:News)
WHERE coalesce(n.risk, n.priority) >= $risk AND ($dataset = '' OR n.dataset = $dataset)
WITH n ORDER BY coalesce(n.risk, n.priority) DESC, n.key LIMIT $cascades
MATCH (u:User)-[:ENGAGED]->(n)
WITH u.key AS user_key, collect(n.key) AS joined
WHERE size(joined) > 1
UNWIND joined AS one
UNWIND joined AS other
WITH one, other
WHERE one < other
WITH one, other, count(*) AS shared
ORDER BY shared DESC, one, other
LIMIT $limit
MATCH (a:News {key: one})
WITH a.dataset AS dataset, a.id AS id, other, shared
MATCH (b:News {key: other})
RETURN dataset, id, b.dataset AS other_dataset, b.id AS other_id, shared
ORDER BY shared DESC, dataset, id, other_dataset, other_id;
