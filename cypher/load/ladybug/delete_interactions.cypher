LOAD FROM $rows WITH key AS wanted MATCH (i:Interaction {key: wanted}) DETACH DELETE i;
