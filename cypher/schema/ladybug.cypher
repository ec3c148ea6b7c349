CREATE NODE TABLE Workspace (key STRING PRIMARY KEY, build STRING, format INT64, whole BOOL);
CREATE NODE TABLE User (
    key STRING PRIMARY KEY, id STRING, platform STRING, name STRING,
    followers INT64, following INT64, posts INT64, verified BOOL, verified_type STRING, created DOUBLE
);
CREATE NODE TABLE News (
    key STRING PRIMARY KEY, id STRING, dataset STRING, author STRING, posted_at TIMESTAMP, epoch DOUBLE,
    title STRING, text STRING, url STRING, label STRING, event STRING, domain STRING, placeholder BOOL,
    platform STRING, language STRING, reach INT64,
    risk DOUBLE, verdict STRING, basis STRING, priority DOUBLE, flag STRING, reasons STRING, growth INT64,
    size INT64, depth INT64, breadth INT64, virality DOUBLE, time_to_peak DOUBLE,
    peak_hour INT64, last_hour INT64, last_age DOUBLE, burst_voices INT64, burst_synchrony DOUBLE
);
CREATE NODE TABLE Interaction (
    key STRING PRIMARY KEY, id STRING, news_key STRING, news_id STRING, user_id STRING,
    posted_at TIMESTAMP, epoch DOUBLE, age DOUBLE, kind STRING, text STRING,
    depth INT64, reach INT64, reattached BOOL, valence DOUBLE, emotion STRING, stance STRING, stage STRING
);
CREATE NODE TABLE Story (
    key STRING PRIMARY KEY, number INT64, title STRING, flag STRING, decision STRING, found_false BOOL,
    posts INT64, corrections INT64, reach INT64, first_seen DOUBLE, last_seen DOUBLE
);
CREATE NODE TABLE FactCheck (
    key STRING PRIMARY KEY, claim STRING, rating STRING, finding STRING, publisher STRING, url STRING
);
CREATE NODE TABLE Link (key STRING PRIMARY KEY, domain STRING);
CREATE NODE TABLE Domain (key STRING PRIMARY KEY, shortener BOOL);
CREATE NODE TABLE CoordinatedGroup (key STRING PRIMARY KEY, dataset STRING, accounts INT64, first_account STRING);
CREATE REL TABLE POSTED (FROM User TO News);
CREATE REL TABLE WROTE (FROM User TO Interaction);
CREATE REL TABLE RESPONDS_TO (FROM Interaction TO Interaction, FROM Interaction TO News);
CREATE REL TABLE ENGAGED (
    FROM User TO News,
    weight DOUBLE, synchrony DOUBLE, intensity DOUBLE, valence DOUBLE, first_age DOUBLE, first_at DOUBLE,
    carries BOOL, reach INT64
);
CREATE REL TABLE CO_ENGAGED (FROM User TO User, shared INT64, synchrony DOUBLE, weight DOUBLE);
CREATE REL TABLE SAME_CLAIM (FROM News TO News, similarity DOUBLE, matched_by STRING);
CREATE REL TABLE PART_OF (FROM News TO Story, asserts BOOL, likely_language STRING);
CREATE REL TABLE CHECKS (FROM FactCheck TO Story, similarity DOUBLE);
CREATE REL TABLE SHARES (FROM News TO Link, FROM Interaction TO Link, news_key STRING, carries BOOL);
CREATE REL TABLE HOSTED_ON (FROM Link TO Domain);
CREATE REL TABLE MEMBER_OF (FROM User TO CoordinatedGroup);
