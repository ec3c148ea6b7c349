LOAD FROM $rows MATCH (:User {key: user_key})-[e:ENGAGED]->(:News {key: news_key}) DELETE e;
