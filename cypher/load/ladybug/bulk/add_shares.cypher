COPY SHARES FROM (LOAD FROM $rows WHERE key = news_key RETURN key, link, news_key, carries)
    (from = 'News', to = 'Link');
COPY SHARES FROM (LOAD FROM $rows WHERE key <> news_key RETURN key, link, news_key, carries)
    (from = 'Interaction', to = 'Link');
