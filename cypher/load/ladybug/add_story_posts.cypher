COPY PART_OF FROM (LOAD FROM $rows RETURN news_key, story_key, asserts, likely_language);
