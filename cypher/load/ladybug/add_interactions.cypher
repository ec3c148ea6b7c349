COPY Interaction FROM (
    LOAD FROM $rows
    RETURN key, id, news_key, news_id, user_id, epoch_ms(CAST(epoch * 1000 AS INT64)), epoch, age, kind, text,
        depth, reach, reattached, valence, emotion, stance, stage
);
// CREATE, since the time and memory of a COPY grow with the whole Interaction table.
LOAD FROM $rows
WHERE user_key IS NOT NULL
MATCH (u:User {key: user_key})
MATCH (i:Interaction {key: key})
CREATE (u)-[:WROTE]->(i);
LOAD FROM $rows
WHERE depth = 1
MATCH (i:Interaction {key: key})
MATCH (parent:News {key: parent_key})
CREATE (i)-[:RESPONDS_TO]->(parent);
LOAD FROM $rows
WHERE depth > 1
MATCH (i:Interaction {key: key})
MATCH (parent:Interaction {key: parent_key})
CREATE (i)-[:RESPONDS_TO]->(parent);
