// The accounts that connect the riskiest cascades. Each connected pair is one point, split between its accounts.
// $dataset: text = ''
// $risk: number = 0.5
// $cascades: integer = 200
// $limit: integer = 20
MATCH (n:News)
WHERE coalesce(n.risk, n.priority) >= $risk AND ($dataset = '' OR n.dataset = $dataset)
WITH n ORDER BY coalesce(n.risk, n.priority) DESC, n.key LIMIT $cascades
MATCH (u:User)-[:ENGAGED]->(n)
WITH u.key AS user_key, collect(n.id) AS joined
WHERE size(joined) > 1
UNWIND joined AS one
UNWIND joined AS other
WITH DISTINCT user_key, one, other
WHERE one < other
WITH one, other, collect(user_key) AS accounts
UNWIND accounts AS user_key
WITH user_key, sum(1.0 / size(accounts)) AS bridging, count(*) AS pairs
ORDER BY bridging DESC, user_key
LIMIT $limit
MATCH (u:User {key: user_key})
RETURN u.platform AS platform, u.id AS account, bridging, pairs
ORDER BY bridging DESC, platform, account;
