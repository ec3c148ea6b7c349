"""Every tensor follows the network's device. `meta`, which has shapes alone, stands in for a GPU."""

from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from rumorscope.detectors import DETECTORS, detector_class
from rumorscope.detectors.neural import NeuralDetector
from rumorscope.evaluation.conditions import BY_DETECTOR
from support import corpus_of, post
from tests.detectors.quick import quick_detector

aten = torch.ops.aten
CORPUS = corpus_of(
    [
        *(post(f"p{n}", text="So sad!", label=["fake", "real"][n % 2]) for n in range(2)),
        *(post(f"r{n}", f"p{n % 2}", n, text="Wow", user_id=f"u{n // 2}") for n in range(4)),
    ]
)
NETWORKS = [name for name in DETECTORS if issubclass(detector_class(name), NeuralDetector)]
VARIANTS = {name: (name, {}) for name in NETWORKS} | {
    f"{name} {variant}": (name, condition.settings)
    for name in ("emotion-sequence", "dual-emotion")
    for variant, condition in BY_DETECTOR["architectures"][name].items()
}
VARIANTS["bccu frozen, no-cap"] = ("bccu", {"fine_tune": False, "ablation": "no-cap"})


class AsOnGpu(TorchDispatchMode):
    """Refuses what CUDA would: an operation on tensors of two devices. What is read back is made up."""

    steps = 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        keywords = keywords or {}
        tensors = [one for one in tree_leaves((arguments, keywords)) if isinstance(one, torch.Tensor)]
        if not any(tensor.is_meta for tensor in tensors):
            return operation(*arguments, **keywords)
        self.steps += 1
        if operation is aten._local_scalar_dense.default:
            return 1
        if operation is aten._to_copy.default and keywords.get("device") == torch.device("cpu"):
            return torch.ones(tensors[0].shape, dtype=keywords.get("dtype") or tensors[0].dtype)
        checked = tensors[:1] if operation is aten.index.Tensor else tensors  # indices may be anywhere
        assert all(tensor.is_meta or not tensor.dim() for tensor in checked), f"{operation} mixes devices"
        return operation(*arguments, **keywords)


@pytest.fixture
def gpu(monkeypatch):
    def plain(kind, *arguments, fused, **settings):
        return kind(*arguments, **settings)

    monkeypatch.setattr(NeuralDetector, "_device", lambda self: "meta")
    monkeypatch.setattr(torch.optim, "AdamW", partial(plain, torch.optim.AdamW))  # `meta` has no fused one
    return AsOnGpu()


@pytest.mark.parametrize(("name", "settings"), VARIANTS.values(), ids=VARIANTS)
def test_training_and_scoring_keep_to_one_device(name, settings, encoder, gpu):
    detector = quick_detector(name, encoder, epochs=1, **settings)
    with gpu:
        assert detector.fit(CORPUS).predict_proba(CORPUS).shape == (2, 2)
    assert gpu.steps > 100


def test_a_tensor_that_stays_behind_is_caught(encoder, gpu, monkeypatch):
    def left_behind(lengths, steps):
        return torch.arange(steps) < lengths[:, None]

    monkeypatch.setattr("rumorscope.detectors.layers.step_mask", left_behind)
    with gpu, pytest.raises(AssertionError, match="mixes devices"):
        quick_detector("emotion-sequence", encoder, epochs=1).fit(CORPUS)
