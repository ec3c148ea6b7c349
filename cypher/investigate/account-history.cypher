// What one account replied to or reposted, newest first.
// $platform: text
// $account: text
// $limit: integer = 50
MATCH (:User {key: $platform + ':' + $account})-[:WROTE]->(i:Interaction)
RETURN i.posted_at AS time, left(i.news_key, size(i.news_key) - size(i.news_id) - 1) AS dataset,
    i.news_id AS news_id, i.id AS id, i.kind AS kind, i.stance AS stance, i.text AS text
ORDER BY time DESC, dataset, id
LIMIT $limit;
