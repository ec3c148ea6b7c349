LOAD FROM $rows
WHERE key = news_key
MATCH (n:News {key: key})
MATCH (l:Link {key: link})
CREATE (n)-[:SHARES {news_key: news_key, carries: carries}]->(l);
LOAD FROM $rows
WHERE key <> news_key
MATCH (i:Interaction {key: key})
MATCH (l:Link {key: link})
CREATE (i)-[:SHARES {news_key: news_key, carries: carries}]->(l);
