COPY User (key, id, platform) FROM (LOAD FROM $rows RETURN key, id, platform);
