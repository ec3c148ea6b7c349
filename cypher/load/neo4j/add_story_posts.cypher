UNWIND range(0, size($news_key) - 1) AS n
MATCH (news:News {key: $news_key[n]})
MATCH (s:Story {key: $story_key[n]})
CREATE (news)-[:PART_OF {asserts: $asserts[n], likely_language: $likely_language[n]}]->(s);
