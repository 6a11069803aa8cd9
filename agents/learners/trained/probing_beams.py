"""Constant-modulus probing beams, trained together with the classifier that reads them.

The method is that of Heng, Mo and Andrews, "Learning Site-Specific Probing Beams for Fast mmWave
Beam Alignment" (arXiv:2107.13121), who train on known channels. Here a few paths fitted to each
sweep stand in for its channel. A slot's UE beam `f` and a chain's BS beam `w` then have

    x = Σ_l p_l · |fᴴa_ue(l)|² · |wᴴa_bs(l)|²        RSE = |√x + n|² + r

where `n` is complex Gaussian with variance `1/K`, and `K·r` is Gamma with shape `K − 1`. That is
the exact law of an energy over `K` subcarriers, in a form that has a gradient in `x`.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from beamscout.agents.learners.mlp.adam import FlatAdam, one_thread
from beamscout.agents.learners.trained.classifier import (
    CONTEXT_JITTER,
    BeamClassifier,
    input_scales,
    jittered,
    log_labels,
)
from beamscout.agents.learners.trained.dense_network import DenseNetwork
from beamscout.agents.learners.trained.scaling import scaled_context, site_floor
from beamscout.agents.learners.trained.stand_in import Directions, StandIns
from beamscout.core.array import quantise_phases
from beamscout.core.dataset import Dataset
from beamscout.core.task import End, Task
from beamscout.core.types import Array, Complexes, Floats, Ints

OVERLAP = 2.0
"""At the start, each pair of directions is inside the beams of about this many readings."""
PHASE_STEP = 0.3
"""Adam's step size for the phases, in radians."""
LEVEL_DB = 1.5
"""How far a training link's level is moved."""
SCALE_LINKS = 1024
"""Links whose first readings set the scale of the network's inputs."""
NO_SIGNAL = 1e-9
"""Added to an SNR, since a square root has no gradient at 0, and 0 has no logarithm."""


class ProbingBeams(FlatAdam):
    """The differentiable model: the phases of a probe's beams, and what they read of paths."""

    def __init__(
        self, task: Task, ue: Floats, bs: Floats, repeats: int = 1, device: str = "cpu"
    ) -> None:
        """`ue` is (slots, elements) and `bs` (slots, chains, elements), in radians.

        The probe is sounded `repeats` times, and its readings are averaged.
        """
        super().__init__([ue, bs], device)
        self.task, self.looks = task, task.subcarriers * repeats
        self.ue, self.bs = (phases.detach().requires_grad_() for phases in self.layers)
        self.ue.grad, self.bs.grad = self.layer_gradients

    def made(self) -> tuple[Complexes, Complexes]:
        """The UE's and the BS's beams, as their phase shifters make them."""
        return _made(self.ue, self.task.ue), _made(self.bs, self.task.bs)

    def snr(self, links: StandIns) -> Tensor:
        """`x`, (links, slots, chains)."""
        power = self.tensor(links.power)[..., None]
        if self.ue.shape[-1] > 1:
            power = power * _gains(self.ue, self.task.ue, self._steering(links.ue_grid, links.ue))
        gains = _gains(self.bs, self.task.bs, self._steering(links.bs_grid, links.bs))
        return (power[..., None] * gains).sum(1)

    def read(self, links: StandIns, rng: np.random.Generator) -> Tensor:
        """RSEs with the receiver's noise and rounding, (links, slots × chains)."""
        snr = self.snr(links).flatten(1)
        real, imaginary = rng.standard_normal((2, *snr.shape), np.float32) / (2 * self.looks) ** 0.5
        rest = imaginary**2 + rng.standard_gamma(self.looks - 1, snr.shape, np.float32) / self.looks
        rse = ((snr + NO_SIGNAL).sqrt() + self.tensor(real)).square() + self.tensor(rest)
        if step_db := self.task.reading_step_db:
            # An even error stands for the rounding, whose levels an agent is not told.
            error_db = step_db * (rng.random(snr.shape, np.float32) - 0.5)
            rse = rse * self.tensor(10 ** (error_db / 10))
        return self.task.noise_power * rse

    def _steering(self, grid: Directions, directions: Ints) -> Tensor:
        return self.tensor(grid.steering[directions].view(np.float32))


@dataclass(frozen=True)
class BeamLearning:
    """Trains probing beams and their classifier on a site's sweeps.

    >>> from beamscout.core.array import AntennaArray
    >>> from beamscout.core.codebook import Codebook
    >>> ue, bs = (End(Codebook.dft(AntennaArray(1, n))) for n in (1, 8))
    >>> rng = np.random.default_rng(0)
    >>> rse = 1 + 100 * bs.codebook.response(rng.uniform(-1, 1, 50)).T[:, None] ** 2
    >>> site = Dataset(rse, np.arange(50), None, Task(ue, bs, budget=3, rng=rng))
    >>> start = np.array([0, 0, 0]), np.array([[0], [3], [5]])
    >>> model = BeamLearning(BeamClassifier(steps=20), paths=2, turn=0.5).train(site, *start)
    >>> model["bs"].shape, bool(np.allclose(np.abs(model["bs"]), 8**-0.5))
    ((3, 1, 8), True)
    """

    classifier: BeamClassifier
    paths: int
    """In each sweep's stand-in."""
    turn: float
    """How far a training link is typically turned, in beamwidths."""

    def train(self, dataset: Dataset, ue: Ints, bs: Ints, repeats: int = 1) -> dict[str, Array]:
        """The classifier's model, with the beams `ue` and `bs`.

        They start as wide beams around the codebooks' beams `ue`, (slots,), and `bs`,
        (slots, chains).
        """
        task, rng, classifier = dataset.task, dataset.task.rng, self.classifier
        codebooks = task.ue.codebook, task.bs.codebook
        site = StandIns.fitted(dataset.rse, task.noise_power, *codebooks, self.paths)
        beams = ProbingBeams(task, *_wide_beams(task, ue, bs), repeats, classifier.device)

        def draw(count: int) -> tuple[Ints, StandIns]:
            chosen = rng.integers(len(dataset), size=count)
            return chosen, site.varied(chosen, self.turn, LEVEL_DB, rng)

        with one_thread(autograd=True):
            first = beams.read(draw(SCALE_LINKS)[1], rng).detach().cpu().numpy()
            floor = min(site_floor(dataset.rse), task.noise_power / 2)
            model = input_scales(first, floor, dataset.context, task.shape[0])
            contexts = scaled_context(dataset.context, model["context_scale"], (len(dataset),))
            centre = beams.tensor(model["centre"] + np.float32(np.log(floor)))
            sizes = classifier.sizes(bs.size + contexts.shape[1])
            network = DenseNetwork(sizes, task.shape, rng, classifier.device)
            for share in classifier.schedule():
                chosen, links = draw(classifier.batch_size)
                levels = beams.read(links, rng).clamp(min=floor).log()
                inputs = (levels - centre) / float(model["spread"])
                side = jittered(contexts[chosen], CONTEXT_JITTER, rng)
                labels = [log_labels(np.log(snr + NO_SIGNAL)) for snr in links.profiles()]
                gradient = network.backpropagate(
                    torch.cat([inputs.detach(), network.tensor(side)], 1),
                    network.tensor(np.exp(np.hstack(labels))),
                )
                network.step(share * classifier.step_size)
                beams.gradient.zero_()
                inputs.backward(gradient[:, : bs.size])
                beams.step(share * PHASE_STEP)
        probe = dict(zip(("ue", "bs"), beams.made(), strict=True))
        return model | network.arrays() | probe | {"repeats": np.array(repeats)}


def _made(phases: Tensor, end: End) -> Complexes:
    weights = np.exp(1j * phases.detach().cpu().numpy().astype(float)) / phases.shape[-1] ** 0.5
    return quantise_phases(weights, end.phase_bits)


def _gains(phases: Tensor, end: End, steering: Tensor) -> Tensor:
    """`|wᴴa|²` of each beam towards `steering`, (links, paths, 2·elements): (links, paths, ...)."""
    if end.phase_bits is not None:
        # Rounding has no gradient, so the gradient passes straight through it.
        phases = phases - phases.detach() + phases.new_tensor(np.angle(_made(phases, end)))
    weights = torch.complex(phases.cos(), phases.sin()).flatten(0, -2) / phases.shape[-1] ** 0.5
    # As vectors of real numbers, w and j·w give the two parts of wᴴa.
    parts = torch.view_as_real(torch.cat([weights, 1j * weights])).flatten(1)
    real, imaginary = (steering @ parts.T).chunk(2, -1)
    gains = real * real + imaginary * imaginary
    return gains.unflatten(-1, phases.shape[:-1])


def _wide_beams(task: Task, ue: Ints, bs: Ints) -> tuple[Floats, Floats]:
    """The phases of these codebook beams, each widened by a chirp along every axis."""
    ends = task.ue, task.bs
    axes = sum(n > 1 for end in ends for n in (end.array.rows, end.array.columns))
    coverage = min(OVERLAP / bs.size, 1) ** (1 / max(axes, 1))
    found = []
    for end, beams in zip(ends, (ue, bs), strict=True):
        along_z, along_y = (
            np.pi * coverage * (np.arange(n) - (n - 1) / 2) ** 2 / n
            for n in (end.array.rows, end.array.columns)
        )
        phases = np.angle(end.codebook.weights_of(beams)) + np.add.outer(along_z, along_y).ravel()
        # A chirp is symmetric, and so would its gradient be.
        found.append(phases + task.rng.normal(0, 0.1, phases.shape))
    return found[0], found[1]
