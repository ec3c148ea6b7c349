UNWIND range(0, size($key) - 1) AS n
MATCH (l:Link {key: $link[n]})
OPTIONAL MATCH (news:News {key: $key[n]})
OPTIONAL MATCH (i:Interaction {key: $key[n]})
WITH n, l, coalesce(news, i) AS post
CREATE (post)-[:SHARES {news_key: $news_key[n], carries: $carries[n]}]->(l);
