"""How much is read at once, and the limits that docs/formats.md states."""

BATCH_ROWS = 200_000
BATCH_CHARACTERS = 30_000_000

LONGEST_TEXT = 1_000_000  # bytes in a stored field
LONGEST_ROW = 16_000_000  # characters in a row of delimited text
LONGEST_JSON = 500_000_000  # characters in a line of JSON Lines, an item of an array, or any other document
MOST_COLUMNS = 2_000

EXPANSION = 200  # times the compressed size
FREE_EXPANSION = 100_000_000  # bytes, whatever the compressed size
MOST_MEMBERS = 2_000_000
DEEPEST_ARCHIVE = 3
