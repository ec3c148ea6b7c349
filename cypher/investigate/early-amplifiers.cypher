// Accounts that joined several risky cascades soon after they began.
// $risk: number = 0.5
// $minutes: number = 60
// $limit: integer = 20
MATCH (u:User)-[e:ENGAGED]->(n:News)
WHERE n.risk >= $risk AND e.first_age <= 60 * $minutes
WITH u.platform AS platform, u.id AS account, count(DISTINCT n.id) AS cascades, avg(e.first_age) / 60 AS mean_minutes
WHERE cascades > 1
RETURN platform, account, cascades, mean_minutes
ORDER BY cascades DESC, platform, account
LIMIT $limit;
