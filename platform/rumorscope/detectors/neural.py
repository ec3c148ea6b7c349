"""The training loop that the neural detectors share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.special import softmax
from sklearn.metrics import f1_score
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import Arrays, Detector, Floats, Probabilities
from rumorscope.features.torch_threads import one_thread_each

# The network's arguments for some rows of a corpus. The generator is given in training only.
Batches = Callable[[Rows, np.random.Generator | None], dict[str, Any]]

Share = Annotated[float, Field(ge=0, lt=1)]

NETWORK = "network."
VALIDATION_SHARE = 0.1
SCORING_BATCH = 128
NORM_SAMPLE = 1024
AVERAGED_EPOCHS = 2  # or half of a short training, so that the untrained weights fade
FEWEST_STEPS = 8  # an epoch, so that a small data set is not left undertrained


@dataclass(eq=False, kw_only=True)
class NeuralDetector(Detector):
    """A detector trained by AdamW on a class-weighted loss.

    `patience` and `tune_threshold` hold out a tenth of the cascades.
    """

    epochs: PositiveInt = 14
    patience: NonNegativeInt = 0
    tune_threshold: bool = False
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.01
    label_smoothing: Share = 0.05
    device: Literal["auto", "cpu"] = "auto"

    def _fit_inputs(self, corpus: Corpus) -> Arrays:
        """Return what the inputs need from the training set, such as a vocabulary or a snapshot."""
        return {}

    @abstractmethod
    def _batches(self, corpus: Corpus, arrays: Arrays) -> Batches:
        """Return a function from rows of the corpus to the network's arguments: arrays, tensors or graphs."""

    @abstractmethod
    def _network(self, arrays: Arrays) -> nn.Module:
        """Build an untrained network, from a batch's entries to logits `[rows, classes]`."""

    def _parameter_groups(self, network: nn.Module) -> list[dict[str, Any]]:
        return [{"params": network.parameters()}]

    def _fit(self, corpus: Corpus, targets: Rows) -> Arrays:
        arrays, random = self._fit_inputs(corpus), np.random.default_rng(self.seed)
        validation = _hold_out(targets, random) if self.patience or self.tune_threshold else targets[:0]
        with torch.random.fork_rng(), one_thread_each():
            torch.manual_seed(self.seed)
            network = self._network(arrays).to(self._device())
            batches = self._batches(corpus, arrays)
            network.load_state_dict(self._train(network, batches, targets, validation, random))
            self._recompute_batch_norms(
                network, batches, np.setdiff1d(np.arange(len(targets)), validation), random
            )
            arrays["offset"] = np.zeros(len(self.classes))
            if self.tune_threshold and len(validation) and len(self.classes) == 2:
                margins = self._logits(network, batches, validation).diff().squeeze(1).cpu().numpy()
                arrays["offset"][0] = _best_threshold(margins, targets[validation])
        return arrays | {
            NETWORK + name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()
        }

    def _predict(self, corpus: Corpus) -> Probabilities:
        network = self._network(self.arrays)
        network.load_state_dict(
            {name: torch.tensor(self.arrays[NETWORK + name]) for name in network.state_dict()}
        )
        logits = self._logits(
            network.to(self._device()), self._batches(corpus, self.arrays), np.arange(len(corpus))
        )
        return softmax(logits.double().cpu().numpy() + self.arrays["offset"], axis=1)

    def _train(
        self,
        network: nn.Module,
        batches: Batches,
        targets: Rows,
        validation: Rows,
        random: np.random.Generator,
    ) -> dict[str, Tensor]:
        training = np.setdiff1d(np.arange(len(targets)), validation)
        labels = torch.tensor(targets, device=self._device())
        balance = len(labels) / torch.tensor(np.bincount(targets)).float()  # C-STEER eq. 26
        loss = nn.CrossEntropyLoss(balance.to(self._device()), label_smoothing=self.label_smoothing)
        optimiser = torch.optim.AdamW(
            self._parameter_groups(network), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        steps = min(max(FEWEST_STEPS, len(training) // self.batch_size), len(training) // 2)
        # A running average of the weights is steadier than the last step's.
        decay = 1 - 1 / max(1, steps * min(AVERAGED_EPOCHS, self.epochs / 2))
        averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
        best_f1, best_epoch, best_state = -1.0, 0, averaged.module.state_dict()
        for epoch in range(self.epochs):
            for rows in np.array_split(random.permutation(training), steps):
                optimiser.zero_grad()
                loss(self._forward(network, batches(rows, random)), labels[rows]).backward()
                optimiser.step()
                averaged.update_parameters(network)
            if self.patience and len(validation):
                predicted = self._logits(averaged.module, batches, validation).argmax(dim=1).cpu()
                if (f1 := f1_score(targets[validation], predicted, average="macro")) >= best_f1:
                    best_f1, best_epoch, best_state = f1, epoch, deepcopy(averaged.module.state_dict())
                elif epoch - best_epoch >= self.patience:
                    break
        return best_state

    @torch.no_grad()
    def _recompute_batch_norms(
        self, network: nn.Module, batches: Batches, rows: Rows, random: np.random.Generator
    ) -> None:
        """Recompute the batch norms' statistics with the final weights.

        Running statistics lag behind the weights, and on a small data set they never catch up.
        """
        network.eval()
        norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm1d)]
        for norm in norms:
            norm.train().reset_running_stats()
            norm.momentum = None
        if norms:
            sample = random.permutation(rows)[:NORM_SAMPLE]
            for part in np.array_split(sample, -(-len(sample) // SCORING_BATCH)):
                self._forward(network, batches(part, None))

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


def _hold_out(targets: Rows, random: np.random.Generator) -> Rows:
    classes = [random.permutation(np.flatnonzero(targets == target)) for target in np.unique(targets)]
    return np.concatenate([rows[: int(len(rows) * VALIDATION_SHARE)] for rows in classes])


def _best_threshold(margins: Floats, targets: Rows) -> float:
    """Return the threshold with the best macro-F1. Of equally good ones, take the nearest to zero."""
    points = np.unique(np.quantile(margins, np.linspace(0, 1, 41)))
    candidates = sorted([0.0, *(points[1:] + points[:-1]) / 2], key=abs)
    return max(candidates, key=lambda threshold: f1_score(targets, margins > threshold, average="macro"))


def _chunks(rows: Rows, size: int) -> Iterator[Rows]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
