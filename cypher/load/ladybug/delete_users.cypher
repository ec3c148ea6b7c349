LOAD FROM $rows WITH key AS wanted MATCH (u:User {key: wanted}) DETACH DELETE u;
