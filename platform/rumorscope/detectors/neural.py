"""The training loop that the neural detectors share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from sklearn.metrics import f1_score
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import Arrays, Detector, Probabilities

# The network's arguments for some rows of a corpus. The generator is given in training only.
Batches = Callable[[Rows, np.random.Generator | None], dict[str, Any]]

Share = Annotated[float, Field(ge=0, lt=1)]

NETWORK = "network."
VALIDATION_SHARE = 0.1
SCORING_BATCH = 256
FEWEST_STEPS = 8  # an epoch, so that a small data set is not left undertrained


@dataclass(eq=False, kw_only=True)
class NeuralDetector(Detector):
    """AdamW on a class-weighted loss. With `patience`, it stops early on a tenth of the training cascades."""

    epochs: PositiveInt = 14
    patience: NonNegativeInt = 0
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.01
    label_smoothing: Share = 0.05
    device: Literal["auto", "cpu"] = "auto"

    def _fit_inputs(self, corpus: Corpus) -> Arrays:
        """What the inputs need from the training set, such as a vocabulary or a snapshot."""
        return {}

    @abstractmethod
    def _batches(self, corpus: Corpus, arrays: Arrays) -> Batches: ...

    @abstractmethod
    def _network(self, arrays: Arrays) -> nn.Module:
        """An untrained network, from a batch's entries to logits `[rows, classes]`."""

    def _fit(self, corpus: Corpus, targets: Rows) -> Arrays:
        arrays = self._fit_inputs(corpus)
        with torch.random.fork_rng(), _one_thread():
            torch.manual_seed(self.seed)
            network = self._network(arrays).to(self._device())
            state = self._train(network, self._batches(corpus, arrays), targets)
        return arrays | {NETWORK + name: tensor.cpu().numpy() for name, tensor in state.items()}

    def _predict(self, corpus: Corpus) -> Probabilities:
        network = self._network(self.arrays)
        network.load_state_dict(
            {name: torch.tensor(self.arrays[NETWORK + name]) for name in network.state_dict()}
        )
        logits = self._logits(
            network.to(self._device()), self._batches(corpus, self.arrays), np.arange(len(corpus))
        )
        return logits.double().softmax(dim=1).cpu().numpy()

    def _train(self, network: nn.Module, batches: Batches, targets: Rows) -> dict[str, Tensor]:
        random = np.random.default_rng(self.seed)
        validation = _hold_out(targets, random) if self.patience else targets[:0]
        training = np.setdiff1d(np.arange(len(targets)), validation)
        labels = torch.tensor(targets, device=self._device())
        balance = len(labels) / labels.bincount().float()  # C-STEER eq. 26
        loss = nn.CrossEntropyLoss(balance, label_smoothing=self.label_smoothing)
        optimiser = torch.optim.AdamW(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        # A running average of the weights, over about two epochs, is steadier than the last step's.
        steps = min(max(FEWEST_STEPS, len(training) // self.batch_size), len(training) // 2)
        averaged = AveragedModel(
            network, multi_avg_fn=get_ema_multi_avg_fn(1 - 0.5 / steps), use_buffers=True
        )
        best_f1, best_epoch, best_state = -1.0, 0, averaged.module.state_dict()
        for epoch in range(self.epochs):
            for rows in np.array_split(random.permutation(training), steps):
                optimiser.zero_grad()
                loss(self._forward(network, batches(rows, random)), labels[rows]).backward()
                optimiser.step()
                averaged.update_parameters(network)
            if len(validation):
                predicted = self._logits(averaged.module, batches, validation).argmax(dim=1).cpu()
                if (f1 := f1_score(targets[validation], predicted, average="macro")) >= best_f1:
                    best_f1, best_epoch, best_state = f1, epoch, deepcopy(averaged.module.state_dict())
                elif epoch - best_epoch >= self.patience:
                    break
        return best_state

    @torch.no_grad()
    def _logits(self, network: nn.Module, batches: Batches, rows: Rows) -> Tensor:
        network.eval()
        return torch.cat(
            [self._forward(network, batches(part, None)) for part in _chunks(rows, SCORING_BATCH)]
        )

    def _forward(self, network: nn.Module, batch: dict[str, Any]) -> Tensor:
        tensors = {name: torch.as_tensor(v) if isinstance(v, np.ndarray) else v for name, v in batch.items()}
        return network(**{name: tensor.to(self._device()) for name, tensor in tensors.items()})

    def _device(self) -> str:
        return "cuda" if self.device == "auto" and torch.cuda.is_available() else "cpu"


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums split over threads round differently, and training magnifies that into another model."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _hold_out(targets: Rows, random: np.random.Generator) -> Rows:
    classes = [random.permutation(np.flatnonzero(targets == target)) for target in np.unique(targets)]
    return np.concatenate([rows[: int(len(rows) * VALIDATION_SHARE)] for rows in classes])


def _chunks(rows: Rows, size: int) -> Iterator[Rows]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
