COPY ENGAGED FROM (
    LOAD FROM $rows
    RETURN user_key, news_key, weight, synchrony, intensity, valence, first_age, first_at, carries, reach
);
