MATCH (:Link {key: $key})-[:HOSTED_ON]->(n:Domain)
RETURN 'its domain' AS relation, n AS node LIMIT $limit;
MATCH (:Link {key: $key})<-[e:SHARES]-()
WITH e.news_key AS cascade, count(*) AS shares ORDER BY shares DESC, cascade LIMIT $limit
MATCH (n:News {key: cascade})
RETURN 'its thread shares it' AS relation, n AS node ORDER BY shares DESC, cascade;
