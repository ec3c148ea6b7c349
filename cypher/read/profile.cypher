MATCH (u:User {key: $key})
RETURN u.id AS id, u.name AS name, u.followers AS followers, u.following AS following, u.posts AS posts,
    u.verified AS verified, u.verified_type AS verified_type, u.created AS created;
