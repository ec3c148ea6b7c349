// The pairs of accounts that meet in the most cascades, with the most alike emotions: up to 10,000 of them.
// $platform: text = ''
// $limit: integer = 20
MATCH (a:User)-[c:CO_ENGAGED]->(b:User)
WHERE $platform = '' OR a.key STARTS WITH ($platform + ':')
// Two accounts have an edge in one direction, or the same edge in both.
WITH a.key AS one, b.key AS two, c.shared AS shared, c.synchrony AS synchrony, c.weight AS weight
ORDER BY weight DESC
LIMIT 20000
WITH DISTINCT CASE WHEN one < two THEN one ELSE two END AS lesser,
    CASE WHEN one < two THEN two ELSE one END AS greater, shared, synchrony, weight
ORDER BY weight DESC, lesser, greater
LIMIT $limit
MATCH (a:User {key: lesser})
WITH a.platform AS platform, a.id AS account, greater, shared, synchrony, weight
RETURN platform, account, right(greater, size(greater) - size(platform) - 1) AS other, shared, synchrony, weight
ORDER BY weight DESC, platform, account, other;
