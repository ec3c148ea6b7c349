"""Clients of live sources. They reuse the readers' parsers, and know the record only as a `Ledger`."""
