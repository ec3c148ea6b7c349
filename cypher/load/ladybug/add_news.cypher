COPY News (
    key, id, dataset, author, posted_at, epoch, title, text, url, label, event, domain, placeholder, platform, language
) FROM (
    LOAD FROM $rows
    RETURN key, id, dataset, author, epoch_ms(CAST(epoch * 1000 AS INT64)), epoch,
        title, text, url, label, event, domain, placeholder, platform, language
);
COPY POSTED FROM (LOAD FROM $rows WHERE user_key IS NOT NULL RETURN user_key, key);
