"""Full-text search of posts, and token ids that are never given twice."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

# Words arrive folded and cut, so neither engine's own idea of a word plays a part.
POSTGRES = [
    "CREATE INDEX search_index ON search_words USING gin (array_to_tsvector(string_to_array(words, ' ')))"
]
ADD = "INSERT INTO search_index (rowid, words) VALUES (new.id, new.words);"
DROP = "INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.id, old.words);"
SQLITE = [
    "CREATE VIRTUAL TABLE search_index USING fts5"
    "(words, content=search_words, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
    f"CREATE TRIGGER search_words_added AFTER INSERT ON search_words BEGIN {ADD} END",
    f"CREATE TRIGGER search_words_dropped AFTER DELETE ON search_words BEGIN {DROP} END",
]


def upgrade() -> None:
    op.create_table(
        "search_words",
        sa.Column("id", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("dataset", "news_id", "words")),
        sa.Column("address", sa.Text(), index=True),
        sa.ForeignKeyConstraint(
            ["dataset", "news_id"], ["cascades.dataset", "cascades.news_id"], ondelete="CASCADE"
        ),
    )
    op.create_index("search_words_by_cascade", "search_words", ["dataset", "news_id"], unique=True)
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for statement in SQLITE if is_sqlite else POSTGRES:
        op.execute(statement)
    if is_sqlite:
        with op.batch_alter_table(
            "credentials", recreate="always", table_kwargs={"sqlite_autoincrement": True}
        ):
            pass
