// The accounts that deny the most risky cascades, and how soon.
// $dataset: text = ''
// $risk: number = 0.5
// $limit: integer = 20
MATCH (i:Interaction)
WHERE i.stance = 'deny'
WITH i.news_key AS news_key, i.user_id AS account, min(i.age) AS age
MATCH (n:News {key: news_key})
WHERE coalesce(n.risk, n.priority) >= $risk AND account IS NOT NULL AND ($dataset = '' OR n.dataset = $dataset)
RETURN n.dataset AS dataset, account, count(*) AS cascades, avg(age) / 60 AS mean_minutes
ORDER BY cascades DESC, mean_minutes, dataset, account
LIMIT $limit;
