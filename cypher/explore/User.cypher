MATCH (:User {key: $key})-[:MEMBER_OF]->(n:CoordinatedGroup)
RETURN 'its group' AS relation, n AS node ORDER BY n.key LIMIT $limit;
MATCH (:User {key: $key})-[:POSTED]->(n:News)
RETURN 'it posted' AS relation, n AS node ORDER BY coalesce(n.priority, 0) DESC, n.key LIMIT $limit;
MATCH (:User {key: $key})-[e:ENGAGED]->(n:News)
RETURN CASE WHEN e.carries THEN 'it passed on' ELSE 'it responded to' END AS relation, n AS node
ORDER BY coalesce(n.priority, 0) DESC, n.key LIMIT $limit;
