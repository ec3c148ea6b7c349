// The label Loose marks what may be left with no edge, so that nothing else has to be searched.
UNWIND $key AS key
MATCH (:Story {key: key})<-[:CHECKS]-(f)
SET f:Loose;
UNWIND $key AS key
MATCH (s:Story {key: key})
DETACH DELETE s;
MATCH (f:Loose:FactCheck)
USING SCAN f:Loose
REMOVE f:Loose
WITH f WHERE NOT EXISTS { (f)-[:CHECKS]->() }
DELETE f;
