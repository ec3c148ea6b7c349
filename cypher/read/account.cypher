MATCH (u:User {key: $key}) RETURN u.id AS id;
