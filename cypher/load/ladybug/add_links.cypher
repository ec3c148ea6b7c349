LOAD FROM $rows
WITH key AS address, domain AS name
WHERE NOT EXISTS { MATCH (:Link {key: address}) }
MATCH (d:Domain {key: name})
CREATE (:Link {key: address, domain: name})-[:HOSTED_ON]->(d);
