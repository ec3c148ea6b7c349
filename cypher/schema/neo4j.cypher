CREATE CONSTRAINT user_key IF NOT EXISTS FOR (u:User) REQUIRE u.key IS UNIQUE;
CREATE CONSTRAINT news_key IF NOT EXISTS FOR (n:News) REQUIRE n.key IS UNIQUE;
CREATE CONSTRAINT interaction_key IF NOT EXISTS FOR (i:Interaction) REQUIRE i.key IS UNIQUE;
CREATE INDEX interaction_cascade IF NOT EXISTS FOR (i:Interaction) ON (i.news_key);
CREATE INDEX news_risk IF NOT EXISTS FOR (n:News) ON (n.risk);
CREATE INDEX news_priority IF NOT EXISTS FOR (n:News) ON (n.priority);
CALL db.awaitIndexes();
