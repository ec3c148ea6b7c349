// The posts within two claim links of one cascade, the earliest first.
// $dataset: text
// $id: text
// $limit: integer = 20
MATCH (:News {key: $dataset + ':' + $id})-[:SAME_CLAIM*0..2]-(n:News)
WITH DISTINCT n
RETURN n.posted_at AS time, n.dataset AS dataset, n.id AS id, n.author AS account,
    coalesce(n.title, n.text) AS text
ORDER BY time, dataset, id
LIMIT $limit;
