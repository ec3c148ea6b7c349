UNWIND $keys AS wanted
MATCH (u:User)-[e:ENGAGED]->(n:News {key: wanted})
RETURN u.id AS user_id, n.id AS news_id, e.valence AS valence, e.first_age AS first_age;
