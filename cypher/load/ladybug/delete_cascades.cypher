LOAD FROM $rows MATCH (i:Interaction {news_key: key}) DETACH DELETE i;
LOAD FROM $rows MATCH (n:News {key: key}) DETACH DELETE n;
MATCH (l:Link) WHERE NOT EXISTS { MATCH ()-[:SHARES]->(l) } DETACH DELETE l;
MATCH (d:Domain) WHERE NOT EXISTS { MATCH (:Link)-[:HOSTED_ON]->(d) } DETACH DELETE d;
