UNWIND $key AS key
MATCH (u:User {key: key})
DETACH DELETE u;
