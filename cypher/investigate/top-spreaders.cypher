// The accounts with the most interactions downstream in risky cascades, by their farthest-reaching post in each.
// $dataset: text = ''
// $risk: number = 0.5
// $limit: integer = 20
MATCH (n:News)
WHERE coalesce(n.risk, n.priority) >= $risk AND ($dataset = '' OR n.dataset = $dataset)
MATCH (i:Interaction {news_key: n.key})
WHERE i.reach > 0
WITH n.dataset AS dataset, n.id AS id, i.user_id AS account, max(i.reach) AS farthest
WHERE account IS NOT NULL
RETURN dataset, account, sum(farthest) AS reach, count(*) AS cascades
ORDER BY reach DESC, dataset, account
LIMIT $limit;
