"""Taking posts out of the record, with all that was made from them: for `forget`, deletions and expiry."""
