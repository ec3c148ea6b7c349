UNWIND range(0, size($key) - 1) AS n
CREATE (:CoordinatedGroup {
    key: $key[n], dataset: $dataset[n], accounts: $accounts[n], first_account: $first_account[n]
});
