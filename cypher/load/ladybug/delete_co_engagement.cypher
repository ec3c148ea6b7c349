LOAD FROM $rows MATCH (:User {platform: platform})-[c:CO_ENGAGED]->(:User) DELETE c;
