// What one account replied to or reposted, newest first.
// $platform: text
// $account: text
// $limit: integer = 50
MATCH (:User {key: $platform + ':' + $account})-[:WROTE]->(i:Interaction)
MATCH (n:News {key: i.news_key})
RETURN i.posted_at AS time, n.dataset AS dataset, n.id AS news_id, i.kind AS kind, i.stance AS stance,
    i.text AS text
ORDER BY time DESC, dataset, news_id, text
LIMIT $limit;
