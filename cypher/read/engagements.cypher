// Of accounts that are in more than one cascade: no other can have a CO_ENGAGED edge.
UNWIND $keys AS wanted
MATCH (u:User)-[e:ENGAGED]->(n:News {key: wanted})
WHERE COUNT { MATCH (u)-[:ENGAGED]->() } > 1
RETURN u.id AS user_id, n.id AS news_id, e.valence AS valence, e.first_age AS first_age;
