LOAD FROM $rows WITH dataset AS wanted MATCH (g:CoordinatedGroup {dataset: wanted}) DETACH DELETE g;
