MATCH (u:User {key: $key})
RETURN u.id AS id, u.name AS name, u.followers AS followers, u.following AS following, u.posts AS posts,
    u.verified AS verified, u.verified_type AS verified_type, u.created AS created;
MATCH (:User {key: $key})-[:POSTED]->(n:News) RETURN count(*) AS began;
MATCH (:User {key: $key})-[:WROTE]->(i:Interaction) RETURN count(DISTINCT i.news_key) AS joined;
MATCH (:User {key: $key})-[:MEMBER_OF]->(g:CoordinatedGroup)
RETURN g.dataset AS dataset, g.accounts AS accounts
ORDER BY dataset;
