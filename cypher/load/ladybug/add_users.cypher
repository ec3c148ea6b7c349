COPY User (key, id, platform) FROM (
    LOAD FROM $rows
    WITH key AS user_key, id, platform
    WHERE NOT EXISTS { MATCH (:User {key: user_key}) }
    RETURN user_key, id, platform
);
