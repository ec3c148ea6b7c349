COPY Link FROM (LOAD FROM $rows RETURN key, domain);
COPY HOSTED_ON FROM (LOAD FROM $rows RETURN key, domain);
