"""What `mf`, `nmf` and `mlp` share as agents: the choice between learning a link and a site."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import model_validator

from beamscout.agents.learners.base import Learner
from beamscout.agents.learners.completion import Completing
from beamscout.agents.learners.trained.examples import Examples
from beamscout.agents.learners.trained.pair_selection import selected_pairs
from beamscout.agents.sounding.patterns import Pattern, Plan
from beamscout.agents.sounding.readings import Readings
from beamscout.agents.sounding.set_b import BeamIds, name_or_beams, pattern_or_set_b, set_b_refusal
from beamscout.agents.trainable import NO_CONTEXT, Model, Trainable, link_context
from beamscout.core.dataset import Dataset
from beamscout.core.errors import InputError
from beamscout.core.protocol import Alignment, Probe
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints

TRAINED_DEFAULTS = {"sounding": "selected", "smoothing": 0.0}
"""A model of the site already knows which beams are alike, so smoothing would only blur it."""

SitePattern = Literal["selected", "even", "wide", "learned"]
SiteSounding = Annotated[Pattern | SitePattern | BeamIds, name_or_beams(Pattern, SitePattern)]
SHAPED = "wide", "learned"


class SiteLearning(Trainable, Learner, Completing):
    """A learner that starts each link knowing nothing or, if `trained`, knowing the site."""

    trained: bool = False
    """Learn from the site's sweeps beforehand, as the study's `training` provides them."""
    use_context: bool = False
    """With `trained`, also use each link's side information, such as its position."""
    sounding: SiteSounding = "spread"  # type: ignore[assignment]
    """What to sound: pairs that are evenly `spread`, `random`, or Ktari's `product` of
    sub-codebooks. With `trained`, also pairs `selected` for the site, which is then the default,
    or a Set B of the BS's beams: `even` ones, or a list. For `mlp`, also `wide` beams, or shaped
    beams that are `learned` with it."""

    @abstractmethod
    def trained_defaults(self) -> dict[str, Any]:
        """The options whose defaults are different with `trained`."""

    @abstractmethod
    def unused_options(self) -> dict[str, str]:
        """The options that would have no effect, each with the setting that it needs."""

    @abstractmethod
    def learn_site(self, dataset: Dataset) -> Model:
        """The model, which holds its first probe as `ue` and `bs`."""

    @abstractmethod
    def estimate(self, task: Task, first: Floats, readings: Readings) -> Floats:
        """A positive value for every pair, (UE beams, BS beams).

        `first` is what the model's probe read, and `readings` holds all codebook pairs read so far.
        """

    @model_validator(mode="after")
    def _options_take_effect(self) -> Self:
        unused = self.unused_options()
        if self.trained:
            for name, value in (TRAINED_DEFAULTS | self.trained_defaults()).items():
                if name not in self.model_fields_set or getattr(self, name) is None:
                    setattr(self, name, value)
        else:
            unused |= dict.fromkeys(["use_context", "model_file"], "trained: true")
            if self.sounding not in get_args(Pattern):
                raise ValueError(f"sounding: {self.sounding} needs trained: true")
        for name, needed in unused.items():
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} has an effect only with {needed}")
        return self

    @property
    def uses_training(self) -> bool:
        return self.trained

    def fit(self, *data: Any, **options: Any) -> Any:
        """Take a site's dataset if `trained`, and otherwise one link's readings, as a `Learner`."""
        return (Trainable if self.trained else Learner).fit(self, *data, **options)

    def refusal(self, task: Task) -> str | None:
        if self.use_context and task.context is None:
            return NO_CONTEXT
        return set_b_refusal(self.sounding, task, self.first_slots(task)) or super().refusal(task)

    def first_slots(self, task: Task) -> int:
        """The most slots that the first probe may take."""
        return min(task.budget - self.reserved_slots(task), task.exhaustive_slots)

    def training_settings(self, task: Task) -> dict[str, Any]:
        return {
            "sounding": self.sounding,
            "use_context": self.use_context,
            "slots": self.first_slots(task),
            "chains": task.chains,
        }

    def train(self, dataset: Dataset) -> Model:
        if not self.trained:
            raise InputError(f"this {type(self).__name__} learns from a site only if trained: true")
        if not np.any(dataset.rse > 0):
            raise InputError("the training sweeps hold no readings to learn from")
        if self.use_context and dataset.context is None:
            raise InputError("use_context needs side information, and the training sweeps lack it")
        if not self.use_context:
            dataset = replace(dataset, context=None)
        return self.learn_site(dataset)

    def site_pattern(self, dataset: Dataset, slots: int, examples: Examples | None = None) -> Plan:
        """The codebook pairs that every link will sound, or that shaped beams start from."""
        start = "spread" if self.sounding in ("selected", *SHAPED) else self.sounding
        if self.sounding == "wide" and slots >= dataset.task.shape[0]:
            start = "even"
        probe = pattern_or_set_b(start, dataset.task, slots)
        ue, bs = np.asarray(probe.ue), np.asarray(probe.bs)
        if self.sounding != "selected":
            return ue, bs
        site = examples or Examples(dataset.rse, None, dataset.task.report)
        return selected_pairs(site.levels, dataset.groups, ue, bs, dataset.task.rng, site.error)

    def context_of(self, task: Task) -> Floats | None:
        """The link's side information, if the model takes it."""
        if not self.use_context:
            return None
        return link_context(task, self.model["context_scale"].shape[1])

    def learn(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        return self.complete(pairs, rse, task.shape, task.rng)

    def trusts(self, task: Task, readings: Readings, predicted: Floats) -> bool:
        return self.trained or super().trusts(task, readings, predicted)

    def align(self, task: Task) -> Alignment:
        if not self.trained:
            return (yield from super().align(task))
        readings, ue, bs = Readings(task.shape), self.model["ue"], self.model["bs"]
        if self.sounding in SHAPED:
            repeats = int(self.model["repeats"])
            rse = yield Probe(np.tile(ue, (repeats, 1)), np.tile(bs, (repeats, 1, 1)))
            readings.slots += len(rse)
            first = rse.reshape(repeats, -1).mean(axis=0)
        else:
            yield from readings.take(Probe(ue, bs))
            first = readings.rse[ue[:, None], bs].ravel()
        yield from self.verify(task, readings, lambda: np.log(self.estimate(task, first, readings)))
        return self.decide(task, readings, self.estimate(task, first, readings))
