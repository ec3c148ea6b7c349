MATCH (:News {key: $key})-[:PART_OF]->(n:Story)
RETURN 'its story' AS relation, n AS node LIMIT $limit;
MATCH (:News {key: $key})<-[:POSTED]-(n:User)
RETURN 'posted it' AS relation, n AS node LIMIT $limit;
MATCH ()-[e:SHARES {news_key: $key}]->(n:Link)
WITH n, count(*) AS shares
RETURN 'shared in its thread' AS relation, n AS node ORDER BY shares DESC, n.key LIMIT $limit;
MATCH (:News {key: $key})<-[e:ENGAGED]-(n:User)
RETURN CASE WHEN e.carries THEN 'passed it on' ELSE 'responded' END AS relation, n AS node
ORDER BY coalesce(e.reach, -1) DESC, e.first_age, n.key LIMIT $limit;
