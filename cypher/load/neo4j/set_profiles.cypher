UNWIND range(0, size($key) - 1) AS n
MATCH (u:User {key: $key[n]})
SET u.name = $name[n], u.followers = $followers[n], u.following = $following[n], u.posts = $posts[n],
    u.verified = $verified[n], u.verified_type = $verified_type[n], u.created = $created[n];
