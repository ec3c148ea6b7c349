"""Train the built-in affect model: `python -m training.affect.train DATA_FOLDER`.

It prints scores on held-out dev texts. `benchmarks/affect.py` reports the test sets.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import safetensors.numpy
from scipy import sparse
from sklearn.metrics import f1_score, recall_score

from rumorscope.affect import ngrams
from rumorscope.affect.builtin import OUTPUTS, WEIGHTS
from training.affect import learners
from training.affect.alphabet import fold_table
from training.affect.corpora import read_corpora
from training.affect.cues import cue_table
from training.affect.meanings import word_vectors
from training.affect.space import DAMPING, RARITY_UNIT, Space
from training.affect.tasks import Task, tasks

# What Chinese has no corpus for is left to the cues, which must overcome these logits.
_CHINESE_COMMENT_LEAD = 3.5
_CHINESE_DISGUST_BELOW_ANGER = 5.0


class Members:
    """A task's learners: `tables` [V, class, learner] from all examples, and `logits` of held-out `texts`."""

    def __init__(self, task: Task, space: Space) -> None:
        rows, shares = space.rows(task.examples["text"]), task.shares
        common = _topics_using(rows, task) >= task.min_topics if task.min_topics else True
        for_svm = np.full(len(shares), True)
        if task.svm_corpus:
            for_svm = (task.examples["corpus"] == task.svm_corpus).to_numpy()

        def learn(chosen: np.ndarray) -> np.ndarray:
            narrow = chosen[for_svm[chosen]]
            svm = learners.naive_bayes_svm(sparse.csr_array(rows[narrow] * common), shares[narrow])
            softmax = learners.dropout_softmax(rows[chosen], shares[chosen], space.meanings, task.rate)
            return np.dstack([svm, softmax])

        everything, logits = np.arange(len(shares)), []
        for held in task.held_out:
            tables = learn(np.setdiff1d(everything, held))
            logits.append(
                (rows[held] @ tables.reshape(len(tables), -1)).reshape(len(held), *tables.shape[1:])
            )
        held = np.concatenate(task.held_out)
        self.texts, self.rows, self.shares = task.examples["text"][held], rows[held], shares[held]
        self.logits = np.concatenate(logits)
        self.tables = learn(everything)


def fit_head(
    name: str, task: Task, members: dict[str, Members], space: Space, cues: dict[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The task's learners and hints, folded into one table [V, class] and its bias."""
    own = members[name]
    hint_table = np.hstack(
        [space.brevity() * task.brevity, *(members[hint].tables.sum(axis=2) for hint in task.hints)]
    )
    hints = own.rows @ hint_table
    tokens, index = ngrams.tokenize(own.texts, space.fold), ngrams.Index.of(cues["cue_keys"])
    added = ngrams.match_cues(tokens, index, cues["cue_weights"], cues["cue_fade"])
    added = added[:, _columns(task)]
    mix, carry, bias = learners.blend(own.logits, hints, added, own.shares, task.balance)

    truth = own.shares.argmax(axis=1)
    predicted = (own.logits @ mix + hints @ carry + bias + added).argmax(axis=1)
    f1, recall = (100 * measure(truth, predicted, average="macro") for measure in (f1_score, recall_score))
    print(f"{name:12} dev macro-F1 {f1:.1f}, macro-recall {recall:.1f}")
    return own.tables @ mix + hint_table @ carry, bias


def train(data: Path, cache: Path) -> dict[str, np.ndarray]:
    fold, work = fold_table(), tasks(read_corpora(data))
    cues = cue_table(fold)
    words = word_vectors(pl.concat(task.examples["text"] for task in work.values()).unique(), cache)
    parts = []
    for language in ngrams.LANGUAGES:
        own = {name: task for name, task in work.items() if task.language == language}
        texts = pl.concat([task.examples["text"] for task in own.values()]).unique(maintain_order=True)
        space = Space.of(texts, language, fold, words)
        members = {name: Members(task, space) for name, task in own.items()}
        table, bias = np.zeros((len(space.keys), len(OUTPUTS))), np.zeros(len(OUTPUTS))
        for name, task in own.items():
            table[:, _columns(task)], bias[_columns(task)] = fit_head(name, task, members, space, cues)
        if language == "zh":
            anger, disgust = OUTPUTS.index("anger"), OUTPUTS.index("disgust")
            table[:, disgust], bias[disgust] = table[:, anger], bias[anger] - _CHINESE_DISGUST_BELOW_ANGER
            bias[OUTPUTS.index("comment")] = _CHINESE_COMMENT_LEAD
        parts.append((space, table, bias))
    return _pack(parts) | cues | {"fold": fold}


def _topics_using(rows: sparse.csr_array, task: Task) -> np.ndarray:
    topics = task.examples["topic"].rank("dense").to_numpy()
    membership = sparse.csr_array((np.ones(len(topics)), (topics, np.arange(len(topics)))))
    return (membership @ rows > 0).sum(axis=0)


def _columns(task: Task) -> list[int]:
    return [OUTPUTS.index(name) for name in task.classes]


def _pack(parts: list[tuple[Space, np.ndarray, np.ndarray]]) -> dict[str, np.ndarray]:
    """Merge the languages' tables into one of int8, with each n-gram's rarity multiplied in."""
    tables = [table * space.rarity[:, None] for space, table, _ in parts]
    scales = [np.abs(table).max(axis=0).clip(min=1e-9) / 127 for table in tables]
    weights = np.vstack([np.round(table / scale) for table, scale in zip(tables, scales, strict=True)])
    keys, rows = np.unique(np.concatenate([space.keys for space, _, _ in parts]), return_index=True)
    return {
        "keys": keys,
        "rarity": np.concatenate([space.rarity for space, _, _ in parts])[rows],
        "weights": weights[rows].astype(np.int8),
        "scale": np.array(scales, np.float32),
        "bias": np.array([bias for _, _, bias in parts], np.float32),
        "damping": np.array([DAMPING * RARITY_UNIT**2], np.float32),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the four corpora")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    vectors = Path(tempfile.gettempdir()) / "rumorscope-word-vectors.parquet"
    parser.add_argument(
        "--vectors", type=Path, default=vectors, help="where word vectors are kept between runs"
    )
    options = parser.parse_args()
    options.out.write_bytes(safetensors.numpy.save(train(options.data, options.vectors)))


if __name__ == "__main__":
    main()
