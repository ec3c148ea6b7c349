UNWIND range(0, size($key) - 1) AS n
MATCH (u:User {key: $key[n]})
SET u.name = coalesce($name[n], u.name),
    u.followers = coalesce($followers[n], u.followers),
    u.following = coalesce($following[n], u.following),
    u.posts = coalesce($posts[n], u.posts),
    u.verified = coalesce($verified[n], u.verified),
    u.verified_type = coalesce($verified_type[n], u.verified_type),
    u.created = coalesce($created[n], u.created);
