MATCH (:User {key: $key})-[:WROTE]->(i:Interaction)
MATCH (n:News {key: i.news_key})
RETURN n.dataset AS dataset, i.id AS id, n.id AS news_id
UNION ALL
MATCH (:User {key: $key})-[:POSTED]->(n:News)
RETURN n.dataset AS dataset, n.id AS id, n.id AS news_id;
