CREATE NODE TABLE Workspace (key STRING PRIMARY KEY, build STRING, format INT64);
CREATE NODE TABLE User (
    key STRING PRIMARY KEY, id STRING, platform STRING, name STRING,
    followers INT64, following INT64, posts INT64, verified BOOL, verified_type STRING, created DOUBLE
);
CREATE NODE TABLE News (
    key STRING PRIMARY KEY, id STRING, dataset STRING, author STRING, posted_at TIMESTAMP, epoch DOUBLE,
    title STRING, text STRING, url STRING, label STRING, event STRING, domain STRING, placeholder BOOL,
    risk DOUBLE, verdict STRING, basis STRING
);
CREATE NODE TABLE Interaction (
    key STRING PRIMARY KEY, id STRING, news_key STRING, news_id STRING, parent_id STRING, user_id STRING,
    posted_at TIMESTAMP, epoch DOUBLE, age DOUBLE, kind STRING, text STRING,
    depth INT64, reach INT64, reattached BOOL, given_valence DOUBLE, given_stance STRING,
    valence DOUBLE, emotion STRING, stance STRING, stage STRING
);
CREATE REL TABLE POSTED (FROM User TO News);
CREATE REL TABLE WROTE (FROM User TO Interaction);
CREATE REL TABLE RESPONDS_TO (FROM Interaction TO Interaction, FROM Interaction TO News);
CREATE REL TABLE ENGAGED (
    FROM User TO News,
    weight DOUBLE, synchrony DOUBLE, intensity DOUBLE, valence DOUBLE, first_age DOUBLE, first_at DOUBLE
);
CREATE REL TABLE CO_ENGAGED (FROM User TO User, shared INT64, synchrony DOUBLE, weight DOUBLE);
