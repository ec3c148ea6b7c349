LOAD FROM $rows MATCH (:Interaction {key: key})-[e:SHARES]->(:Link) SET e.carries = carries;
