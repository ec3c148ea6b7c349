LOAD FROM $rows
MATCH (u:User {key: key})
SET u.name = coalesce(name, u.name),
    u.followers = coalesce(followers, u.followers),
    u.following = coalesce(following, u.following),
    u.posts = coalesce(posts, u.posts),
    u.verified = coalesce(verified, u.verified),
    u.verified_type = coalesce(verified_type, u.verified_type),
    u.created = coalesce(created, u.created);
