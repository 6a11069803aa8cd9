"""The trained MLP beside a plain torch loop, to the same hit rate.

The job is to name the best of 64 BS beams from 8 of them. Links have two paths and a 16-element
array, so that the beams overlap and there is something to learn. Both sides get the same network,
inputs and soft labels. The hit rate to reach, on 4,000 other links, is the plain loop's best over
its settings after 3,200 steps, less one point. Each side is then timed at its quickest setting
whose mean over two seeds reaches it. Our time includes making the inputs and the labels; the
plain loop gets them ready made. Our lead comes both from cheaper steps and from needing fewer of
them, since our step size falls to zero and the plain loop's is constant.
"""

import functools
import math
import statistics
import time
from collections.abc import Callable

import numpy as np
import threadpoolctl
import torch
from timing import Contest, contests_table, scaled
from torch import nn

from beamscout.agents.learners.trained import classifier
from beamscout.agents.learners.trained.classifier import BeamClassifier
from beamscout.agents.learners.trained.examples import Examples
from beamscout.agents.learners.trained.scaling import levels_of
from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints
from beamscout.sim.receiver.readings import Receiver
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams

LINK = {
    "seed": 2027,
    "ue": {"antennas": 1},
    "bs": {"antennas": 16, "rf_chains": 1, "codebook": {"size": 64}},
    "link": {"snr_db": 10},
}
TRAINING, TEST = range(2000), range(2000, 6000)
SOUNDED = np.arange(4, 64, 8)
STEPS = (100, 140, 200, 280, 400, 560, 800, 1100, 1600, 2200, 3200)
SEEDS, SLACK = 2, 0.01

Predict = Callable[[Floats], Ints]
Fit = Callable[[int, int], Predict]
"""Trains for some steps from a seed."""


@functools.cache
def links(trials: range) -> tuple[Floats, Floats]:
    """SNRs, and sweeps of them with noise: each (links, 1, 64)."""
    setup = Setup.model_validate(LINK)
    snr = np.array([setup.draw_links(trial)[0].snr_matrix(0) for trial in trials])
    receiver = Receiver(setup.link, setup.ends[1].codebook, Streams(setup.seed, trials[0]))
    return snr, receiver.energies(snr)


def ours(step_size: float) -> Fit:
    def fit(steps: int, seed: int) -> Predict:
        learner = BeamClassifier(steps=steps, step_size=step_size)
        model = learner.train(links(TRAINING)[1], SOUNDED, None, np.random.default_rng(seed))
        return lambda rse: np.array([classifier.log_chances(model, one).argmax() for one in rse])

    return fit


def plain(step_size: float) -> Fit:
    """What one would first write: `nn.Sequential`, autograd, and fused Adam at a constant step."""
    examples, like = Examples(links(TRAINING)[1], None), BeamClassifier()
    typical = examples.levels[:, 0, SOUNDED]
    scales = classifier.input_scales(typical, examples.floor, examples.context_scale, 1)

    def inputs_of(rse: Floats) -> torch.Tensor:
        levels = levels_of(rse, examples.floor)
        return torch.tensor(classifier.inputs_of(scales, levels, levels[:, :0]))

    inputs = inputs_of(links(TRAINING)[1][:, 0, SOUNDED])
    labels = torch.tensor(examples.labels(examples.first(len(examples)))[:, 1:])

    def fit(steps: int, seed: int) -> Predict:
        torch.manual_seed(seed)
        sizes = like.sizes(inputs.shape[1])
        hidden = [part for size in sizes[:-1] for part in (nn.Linear(size, like.width), nn.ReLU())]
        network = nn.Sequential(*hidden, nn.Linear(like.width, labels.shape[1]))
        adam = torch.optim.Adam(network.parameters(), step_size, fused=True)
        for batch in torch.randint(len(inputs), (steps, like.batch_size)):
            adam.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
            adam.step()
        return lambda rse: network(inputs_of(rse)).argmax(1).numpy()

    return fit


@functools.cache
def outcome(fit: Fit, steps: int) -> tuple[float, float]:
    """The mean hit rate over the seeds, and the least CPU time of a training, in ms."""
    snr, rse = (values[:, 0] for values in links(TEST))
    hit_rates, times = [], []
    for seed in range(scaled(SEEDS)):
        started = time.process_time()
        predict = fit(steps, seed)
        times.append(1e3 * (time.process_time() - started))
        chosen = snr[np.arange(len(snr)), predict(rse[:, SOUNDED])]
        hit_rates.append(np.mean(chosen >= snr.max(axis=1) * 10 ** (-HIT_DB / 10)))
    return statistics.mean(hit_rates), min(times)


def quickest(settings: list[Fit], goal: float) -> float:
    """The least time in which any of the settings reaches the hit rate `goal`."""
    for steps in STEPS:
        outcomes = [outcome(fit, steps) for fit in settings]
        if times := [ms for hit_rate, ms in outcomes if hit_rate >= goal]:
            return min(times)
    return math.inf


def table() -> str:
    torch.set_num_threads(1)
    with threadpoolctl.threadpool_limits(1):
        theirs = [plain(step_size) for step_size in (1e-3, 3e-3, 1e-2)]
        goal = max(outcome(fit, STEPS[-1])[0] for fit in theirs) - SLACK
        ours_ms, peer_ms = quickest([ours(BeamClassifier.step_size)], goal), quickest(theirs, goal)
    job = f"trained MLP, 8 of 64 beams, to a hit rate of {goal:.1%}"
    return contests_table([Contest(job, ours_ms, "a plain torch loop", peer_ms, 2)])
