COPY Interaction FROM (
    LOAD FROM $rows
    RETURN key, id, news_key, news_id, user_id, epoch_ms(CAST(epoch * 1000 AS INT64)), epoch, age, kind, text,
        depth, reach, reattached, valence, emotion, stance, stage
);
COPY WROTE FROM (LOAD FROM $rows WHERE user_key IS NOT NULL RETURN user_key, key);
COPY RESPONDS_TO FROM (LOAD FROM $rows WHERE depth = 1 RETURN key, parent_key) (from = 'Interaction', to = 'News');
COPY RESPONDS_TO FROM (LOAD FROM $rows WHERE depth > 1 RETURN key, parent_key)
    (from = 'Interaction', to = 'Interaction');
