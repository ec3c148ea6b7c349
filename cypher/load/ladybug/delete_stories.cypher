LOAD FROM $rows WITH key AS wanted MATCH (s:Story {key: wanted}) DETACH DELETE s;
MATCH (f:FactCheck) WHERE NOT EXISTS { MATCH (f)-[:CHECKS]->(:Story) } DETACH DELETE f;
