COPY Story FROM (
    LOAD FROM $rows
    RETURN key, number, title, flag, decision, found_false, posts, corrections, reach, first_seen, last_seen
);
