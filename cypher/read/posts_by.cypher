UNWIND $keys AS wanted
MATCH (:User {key: wanted})-[:POSTED]->(n:News)
RETURN n.dataset AS dataset, n.id AS news_id;
