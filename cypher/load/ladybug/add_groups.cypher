COPY CoordinatedGroup FROM (LOAD FROM $rows RETURN key, dataset, accounts, first_account);
