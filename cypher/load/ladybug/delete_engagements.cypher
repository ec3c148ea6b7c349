LOAD FROM $rows MATCH (:User)-[e:ENGAGED]->(:News {key: key}) DELETE e;
