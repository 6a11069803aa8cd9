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
    BeamClassifier,
    features,
    input_scales,
    jittered,
)
from beamscout.agents.learners.trained.dense_network import DenseNetwork
from beamscout.agents.learners.trained.examples import Examples, as_reported, log_labels
from beamscout.agents.learners.trained.fitted_paths import Directions, FittedPaths
from beamscout.agents.learners.trained.scaling import levels_of
from beamscout.core.array import quantise_phases
from beamscout.core.task import End, Task
from beamscout.core.types import Array, Complexes, Floats, Ints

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
        self.task, self.repeats, self.looks = task, repeats, task.subcarriers * repeats
        self.ue, self.bs = (phases.detach().requires_grad_() for phases in self.layers)
        self.ue.grad, self.bs.grad = self.layer_gradients

    @classmethod
    def widened(
        cls, task: Task, ue: Ints, bs: Ints, repeats: int, device: str, overlap: float = 2.0
    ) -> "ProbingBeams":
        """These codebook beams, so wide that about `overlap` readings cover any two directions."""
        axes = sum(n > 1 for end in (task.ue, task.bs) for n in (end.array.rows, end.array.columns))
        coverage = min(overlap / bs.size, 1) ** (1 / max(axes, 1))
        ue_phases = _widened(task.ue, ue, coverage, task.rng)
        return cls(task, ue_phases, _widened(task.bs, bs, coverage, task.rng), repeats, device)

    def made(self) -> tuple[Complexes, Complexes]:
        """The UE's and the BS's beams, as their phase shifters make them."""
        return _made(self.ue, self.task.ue), _made(self.bs, self.task.bs)

    def snr(self, links: FittedPaths) -> Tensor:
        """`x`, (links, slots, chains)."""
        power = self.tensor(links.power)[..., None]
        if self.ue.shape[-1] > 1:
            power = power * _gains(self.ue, self.task.ue, self._steering(links.ue_grid, links.ue))
        gains = _gains(self.bs, self.task.bs, self._steering(links.bs_grid, links.bs))
        return (power[..., None] * gains).sum(1)

    def read(self, links: FittedPaths, rng: np.random.Generator) -> Tensor:
        """RSEs with the receiver's noise and rounding, (links, slots × chains)."""
        snr = self.snr(links).flatten(1)
        real, imaginary = rng.standard_normal((2, *snr.shape), np.float32) / (2 * self.looks) ** 0.5
        rest = imaginary**2 + rng.standard_gamma(self.looks - 1, snr.shape, np.float32) / self.looks
        rse = ((snr + NO_SIGNAL).sqrt() + self.tensor(real)).square() + self.tensor(rest)
        if report := self.task.report:
            # The report has no gradient, so it counts as a factor on each reading.
            exact = self.task.noise_power * rse.detach().cpu().numpy()
            rse = rse * self.tensor((as_reported(exact, report, rng) / exact).astype(np.float32))
        elif step_db := self.task.reading_step_db:
            # An even error stands for the rounding, whose levels an agent is not told.
            error_db = step_db * (rng.random(snr.shape, np.float32) - 0.5)
            rse = rse * self.tensor(10 ** (error_db / 10))
        return self.task.noise_power * rse

    def read_each(self, links: FittedPaths, rng: np.random.Generator) -> Floats:
        """`read` for any number of links, with no gradient."""
        parts = np.array_split(np.arange(len(links.power)), -(-len(links.power) // SCALE_LINKS))
        with one_thread():
            read = [self.read(links.varied(part, 0, 0, rng), rng).cpu().numpy() for part in parts]
        return np.concatenate(read)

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
    >>> paths = FittedPaths.fitted(rse, 1.0, ue.codebook, bs.codebook, paths=2)
    >>> beams = ProbingBeams(Task(ue, bs, 3, rng), np.zeros((3, 1)), rng.uniform(0, 7, (3, 1, 8)))
    >>> learning = BeamLearning(BeamClassifier(steps=20), turn=0.5)
    >>> model = learning.train(Examples(rse, None), np.arange(50), paths, beams)
    >>> model["bs"].shape, bool(np.allclose(np.abs(model["bs"]), 8**-0.5))
    ((3, 1, 8), True)
    """

    classifier: BeamClassifier
    turn: float
    """How far a training link is typically turned, in beamwidths."""
    learns_beams: bool = True
    """If false, the beams stay as they start, and only the classifier learns."""
    phase_step: float = 0.3
    """Adam's step size for the phases, in radians."""
    level_db: float = 1.5
    """How far a training link's level is typically moved."""

    def train(
        self, examples: Examples, sweeps: Ints, site: FittedPaths, beams: ProbingBeams
    ) -> dict[str, Array]:
        """The classifier's model, with the `beams` as they end up.

        `site` stands in for these `sweeps` of the examples.
        """
        task, rng, classifier, floor = beams.task, beams.task.rng, self.classifier, examples.floor

        def draw(count: int) -> tuple[Ints, FittedPaths]:
            chosen = rng.integers(len(sweeps), size=count)
            return sweeps[chosen], site.varied(chosen, self.turn, self.level_db, rng)

        with one_thread(autograd=self.learns_beams):
            first = beams.read(draw(SCALE_LINKS)[1], rng).detach().cpu().numpy()
            scale, contexts = examples.context_scale, examples.contexts
            model = input_scales(levels_of(first, floor), floor, scale, task.shape[0])
            centre, spread = beams.tensor(model["centre"]), beams.tensor(model["spread"])
            network = DenseNetwork(len(centre) + contexts.shape[1], task.shape, classifier, rng)
            for share in network.schedule:
                chosen, links = draw(classifier.batch_size)
                levels = (beams.read(links, rng) / floor).clamp(min=1).log()
                inputs = (torch.cat(features(levels, torch), 1) - centre) / spread
                side = jittered(contexts[chosen], classifier.context_jitter, rng)
                labels = [log_labels(np.log(snr + NO_SIGNAL)) for snr in links.profiles()]
                gradient = network.backpropagate(
                    torch.cat([inputs.detach(), network.tensor(side)], 1),
                    network.tensor(np.exp(np.hstack(labels))),
                )
                network.step(share * classifier.step_size)
                if self.learns_beams:
                    beams.gradient.zero_()
                    inputs.backward(gradient[:, : len(centre)])
                    beams.step(share * self.phase_step)
        probe = dict(zip(("ue", "bs"), beams.made(), strict=True))
        return model | network.arrays() | probe | {"repeats": np.array(beams.repeats)}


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


def _widened(end: End, beams: Ints, coverage: float, rng: np.random.Generator) -> Floats:
    """The phases of codebook beams, with a chirp that covers this share of every axis."""
    along_z, along_y = (
        np.pi * coverage * (np.arange(n) - (n - 1) / 2) ** 2 / n
        for n in (end.array.rows, end.array.columns)
    )
    phases = np.angle(end.codebook.weights_of(beams)) + np.add.outer(along_z, along_y).ravel()
    # A chirp is symmetric, and so would its gradient be.
    return phases + rng.normal(0, 0.1, phases.shape)
