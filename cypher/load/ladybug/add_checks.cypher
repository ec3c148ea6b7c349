COPY CHECKS FROM (LOAD FROM $rows RETURN key, story_key, similarity);
