"""What was erased, and what is yet to be."""

import sqlalchemy as sa
from sqlalchemy import JSON, Column, Text

from rumorscope.store.sql.tables.columns import UtcTime, cascade_key, metadata, of_dataset, required, serial

erased = sa.Table(
    "erased",
    metadata,
    required("digest", primary_key=True),
    required("scope", index=True),  # a post's data set, or an account's platform
    Column("root", Text),  # for an erased account's post: the cascade that takes the answers to it
    required("request"),  # the digest of the account or cascade that `forget` was given
    required("version", sa.BigInteger),  # of the record
    Column("expires_at", UtcTime, index=True),  # for a post that its author deleted
)

# What a source has said of posts and accounts, until it has been applied. Most are not held here.
notices = sa.Table(
    "notices", metadata, serial(), required("platform"), required("kind"), required("ids", JSON)
)

# When each cascade's collected posts expire.
expiries = sa.Table(
    "expiries",
    metadata,
    *cascade_key(primary_key=True),
    required("expires_at", UtcTime, index=True),
    of_dataset(),
)
