UNWIND range(0, size($user_key) - 1) AS n
MATCH (u:User {key: $user_key[n]})
MATCH (news:News {key: $news_key[n]})
MATCH (u)-[e:ENGAGED]->(news)
DELETE e;
