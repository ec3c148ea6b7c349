COPY Domain FROM (
    LOAD FROM $rows
    WITH key AS name, shortener
    WHERE NOT EXISTS { MATCH (:Domain {key: name}) }
    RETURN name, shortener
);
