"""Distils the slow pass of reply stance into the fast pass."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorscope.affect import load_model
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.word_vectors import PADDING
from rumorscope.signals.encoder import cpu_encoder
from rumorscope.signals.fast_stance import MOST_PIECES, WINDOW, FastStance
from rumorscope.signals.readings import DENY, DOUBT, READINGS
from rumorscope.signals.slow_stance import SlowStance
from training.signals.reply_corpora import crowd, foreign_sentences, moods
from training.signals.slow import lessons, likelihoods, varied_examples
from training.signals.vocabulary import quantized, vocabulary

WIDTH, FILTERS, HIDDEN = 32, 96, 64
FIRST_EPOCHS, EPOCHS, BATCH, LEARNING_RATE = 2, 10, 128, 4e-3
SUSPECTS = 8000  # of each source
JOINED_PER_EPOCH = 3000
MEANING_LENGTH, NOISE = 12, 0.7  # the noise stands in for other words of like meaning


def train_fast(data: Path, teacher: SlowStance, without: Collection[str] = ()) -> dict[str, np.ndarray]:
    """Distil the teacher in two rounds.

    A first student picks texts that it takes for denials or doubts. The teacher labels those too, and the
    final student learns from all.
    """
    texts = pool(data, without)
    chances = teacher.chances(texts.to_list())
    first = FastStance(fit_fast(texts, chances, without, FIRST_EPOCHS))
    more = suspects(data, first, without)
    chances = np.vstack([chances, teacher.chances(more.to_list())])
    return fit_fast(pl.concat([texts, more]), chances, without, EPOCHS)


def suspects(data: Path, student: FastStance, without: Collection[str]) -> pl.Series:
    """Short replies and single words of any language that the student suspects."""
    tokens = pl.Series(sorted(cpu_encoder(TEXT_ENCODER).tokenizer.get_vocab()))
    words = tokens.str.extract(r"^▁(\p{L}{3,})$").drop_nulls()
    replies = crowd(data).filter(~pl.col("source").is_in(list(without)), pl.col("text").str.len_bytes() < 60)
    groups = [words, *(rows["text"] for rows in replies.partition_by("source"))]
    suspected = [texts.filter(student.chances(texts)[:, [DENY, DOUBT]].sum(axis=1) > 0.2) for texts in groups]
    return pl.concat(texts.shuffle(seed=0).head(SUSPECTS) for texts in suspected)


def pool(data: Path, without: Collection[str]) -> pl.Series:
    """Real texts for the teacher to read. Denials are rare, so the affect model picks some likely ones."""
    parts = [
        foreign_sentences(data).sample(7000, seed=9),
        moods(data).sample(1500, seed=9),
        lessons(data, without, 0),
    ]
    for _, replies in crowd(data).group_by("source", maintain_order=True):
        scores = load_model().score(replies["text"])
        parts += [replies.sample(6000, seed=9)]
        parts += [replies.filter(scores["deny"] > 0.4).sample(3000, seed=9)]
        parts += [replies.filter(scores["query"] > 0.4).sample(1000, seed=9)]
    rows = pl.concat(part.select("text", "source") for part in parts)
    source = pl.col("source")
    return (
        rows.filter(~source.is_in(list(without)), ~source.str.starts_with("written"))["text"].unique().sort()
    )


class Student(nn.Module):
    """The fast pass as a trainable network.

    A piece's vector is computed from its embedding, so that what is learnt carries to unseen languages.
    """

    def __init__(self) -> None:
        super().__init__()
        self.meanings = functional.normalize(torch.tensor(vocabulary().meanings)) * MEANING_LENGTH
        self.narrow = nn.Sequential(nn.Linear(self.meanings.shape[1], 192), nn.GELU(), nn.Linear(192, WIDTH))
        self.filters = nn.Linear(WINDOW * WIDTH, FILTERS)
        self.hidden, self.head = nn.Linear(2 * FILTERS, HIDDEN), nn.Linear(HIDDEN, len(READINGS))

    def forward(self, rows: Tensor) -> Tensor:
        """From `[texts, length]` pieces, padded, to `[texts, readings]` logits."""
        is_piece, (distinct, places) = (rows != PADDING)[:, :, None], rows.unique(return_inverse=True)
        meanings = self.meanings[distinct]
        vectors = (
            functional.embedding(places, self.narrow(meanings + NOISE * torch.randn_like(meanings)))
            * is_piece
        )
        windows = functional.pad(vectors, (0, 0, 1, 1)).unfold(1, WINDOW, 1).transpose(2, 3).flatten(2)
        found = self.filters(windows).relu() * is_piece
        pooled = torch.hstack([found.amax(dim=1), found.sum(dim=1) / is_piece.sum(dim=1).clamp(min=1)])
        return self.head(self.hidden(functional.dropout(pooled, 0.1)).relu())

    @torch.no_grad()
    def tensors(self) -> dict[str, np.ndarray]:
        vectors, steps = quantized(self.narrow(self.meanings).numpy())
        return {
            "vectors": vectors,
            "filters": self.filters.weight.numpy() * np.tile(steps, WINDOW),
            "filter_bias": self.filters.bias.numpy(),
            "hidden": self.hidden.weight.numpy(),
            "hidden_bias": self.hidden.bias.numpy(),
            "head": self.head.weight.numpy(),
            "bias": self.head.bias.numpy(),
        }


def fit_fast(
    texts: pl.Series, chances: np.ndarray, without: Collection[str], epochs: int
) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    batches = []
    for seed in range(epochs):
        examples = varied_examples(JOINED_PER_EPOCH, seed).filter(~pl.col("source").is_in(list(without)))
        labels = likelihoods(examples["label"])
        targets = np.vstack([chances, labels / labels.sum(axis=1, keepdims=True)], dtype=np.float32)
        batches += _batches(pl.concat([texts, examples["text"]]), torch.tensor(targets))
    student = Student()
    optimizer = torch.optim.AdamW(student.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, len(batches), pct_start=0.1)
    for rows, batch_targets in batches:
        optimizer.zero_grad()
        functional.cross_entropy(student(rows), batch_targets).backward()
        optimizer.step()
        schedule.step()
    return student.tensors()


def _batches(texts: pl.Series, targets: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Batch texts of about one length together, to keep padding low."""
    starts, pieces = vocabulary().pieces.cut(texts, MOST_PIECES)
    lengths = torch.tensor(np.diff(starts))
    rows = torch.full((len(texts), MOST_PIECES), PADDING, dtype=torch.int32)
    rows[torch.arange(MOST_PIECES) < lengths[:, None]] = torch.tensor(pieces)
    groups = (lengths * (1 + torch.rand(len(texts))) + torch.rand(len(texts))).argsort().split(BATCH)
    shuffled = [groups[number] for number in torch.randperm(len(groups))]
    return [(rows[group, : int(lengths[group].max()) + 1], targets[group]) for group in shuffled]
