LOAD FROM $rows
MATCH (u:User {key: key})
SET u.name = name, u.followers = followers, u.following = following, u.posts = posts,
    u.verified = verified, u.verified_type = verified_type, u.created = created;
