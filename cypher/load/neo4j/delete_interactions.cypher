UNWIND $key AS key
MATCH (i:Interaction {key: key})
DETACH DELETE i;
