// The pairs of accounts that meet in the most cascades, with the most alike emotions.
// $limit: integer = 20
MATCH (a:User)-[c:CO_ENGAGED]->(b:User)
WHERE a.key < b.key OR NOT EXISTS { MATCH (b)-[:CO_ENGAGED]->(a) }
RETURN a.platform AS platform, a.id AS account, b.id AS other, c.shared AS shared, c.synchrony AS synchrony,
    c.weight AS weight
ORDER BY weight DESC, platform, account, other
LIMIT $limit;
