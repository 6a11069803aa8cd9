"""One slot of wide beams, which notices a strong new path from any direction."""

import numpy as np

from beamscout.agents.shaped.beams import panel_beams
from beamscout.core.protocol import Probe
from beamscout.core.task import Task
from beamscout.core.types import Floats

RISE = 1.4
"""A known path gains about this much energy by crossing a wide beam's ripple."""
SLACK_SIGMAS, ALARM_SIGMAS = 1.0, 4.0
"""Page's cumulative sum: a large rise sounds the alarm at once, and a small one in a few blocks."""
MEMORY_BLOCKS = 16
"""The usual energy is a mean over about this many, so that it follows a slow change."""


class Lookout:
    """The UE covers every direction, and the BS's chains share its directions out in sectors."""

    def __init__(self, task: Task) -> None:
        self.task, ue, bs = task, task.ue.array, task.bs.array
        self.ue_beam = panel_beams(ue, [0.0], 0.0, ue.columns, ue.rows)
        centres = (np.arange(task.chains) + 0.5) / task.chains - 0.5
        width = bs.columns / task.chains
        self.bs_beams = panel_beams(bs, [centres / bs.spacing], 0.0, width, bs.rows)
        self.usual, self.evidence, self.blocks = np.zeros(task.chains), np.zeros(task.chains), 0

    def added_to(self, probe: Probe) -> Probe:
        """A probe of codebook indices, followed by the wide slot, so that both take one round."""
        ue, bs = (
            self.task.ue.codebook.weights_of(probe.ue),
            self.task.bs.codebook.weights_of(probe.bs),
        )
        return Probe(np.concatenate([ue, self.ue_beam]), np.concatenate([bs, self.bs_beams]))

    def sees_new_path(self, rse: Floats) -> bool:
        """Whether any sector's energy has risen."""
        noise = self.task.noise_power
        signal = rse - noise
        if self.blocks:
            usual = np.maximum(self.usual, 0.0)
            variance = noise * (noise + 2 * usual) / self.task.subcarriers * (1 + 1 / self.blocks)
            sigmas = (signal - RISE * usual) / np.sqrt(variance)
            self.evidence = np.maximum(self.evidence + sigmas - SLACK_SIGMAS, 0.0)
        if has_risen := bool(self.evidence.max() > ALARM_SIGMAS):
            self.blocks, self.evidence[:] = 0, 0.0
        self.blocks = min(self.blocks + 1, MEMORY_BLOCKS)
        self.usual += (signal - self.usual) / self.blocks
        return has_risen
