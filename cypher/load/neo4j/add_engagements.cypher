UNWIND range(0, size($user_key) - 1) AS n
WITH $news_key[n] AS news_key, collect(n) AS rows
MATCH (news:News {key: news_key})
UNWIND rows AS n
MATCH (u:User {key: $user_key[n]})
CREATE (u)-[:ENGAGED {
    weight: $weight[n], synchrony: $synchrony[n], intensity: $intensity[n], valence: $valence[n],
    first_age: $first_age[n], first_at: $first_at[n], carries: $carries[n], reach: $reach[n]
}]->(news);
