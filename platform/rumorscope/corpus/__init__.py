"""Posts as a source stated them (`Records`), and as clean cascades (`Corpus`)."""

from rumorscope.corpus.cleaning import clean
from rumorscope.corpus.records import Records
from rumorscope.corpus.tables import Corpus

__all__ = ["Corpus", "Records", "clean"]
