// Accounts that joined several risky cascades soon after they began.
// $dataset: text = ''
// $risk: number = 0.5
// $minutes: number = 60
// $limit: integer = 20
MATCH (u:User)-[e:ENGAGED]->(n:News)
WHERE coalesce(n.risk, n.priority) >= $risk AND e.first_age <= 60 * $minutes AND ($dataset = '' OR n.dataset = $dataset)
// A post in two data sets is one cascade.
WITH u.platform AS platform, u.id AS account, n.id AS id, min(e.first_age) AS age
WITH platform, account, count(*) AS cascades, avg(age) / 60 AS mean_minutes
WHERE cascades > 1
RETURN platform, account, cascades, mean_minutes
ORDER BY cascades DESC, platform, account
LIMIT $limit;
