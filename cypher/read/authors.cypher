UNWIND $keys AS wanted
MATCH (u:User)-[:POSTED]->(:News {key: wanted})
RETURN DISTINCT u.id AS id, u.name AS name, u.followers AS followers, u.following AS following,
    u.posts AS posts, u.verified AS verified, u.verified_type AS verified_type, u.created AS created;
