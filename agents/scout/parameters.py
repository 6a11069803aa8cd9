"""Every parameter of `scout`. The manual's page on it says what the main ones are worth."""

from typing import Annotated, TypeAlias

from pydantic import ConfigDict, Field, NonNegativeInt

from beamscout.core.options import Options

Degrees: TypeAlias = Annotated[float, Field(ge=0.01, le=30)]


class ScoutParameters(Options):
    """The parameters of `scout`'s prior, likelihood, sampler and planner."""

    model_config = ConfigDict(frozen=True)

    gain_db: float = Field(-10.0, ge=-40, le=20)
    """Prior: the mean of the channel's total SNR per antenna."""
    gain_deviation_db: float = Field(11.0, ge=1, le=15)
    """Prior: its standard deviation, which is wide enough that the readings decide the SNR."""
    clusters: float = Field(3.0, ge=0.5, le=40)
    """Prior: this many clusters are half as probable as very few."""
    cluster_tail: float = Field(4.0, ge=0, le=10)
    """Prior: the probability of more clusters than that falls as this power of their number."""
    lone_probability: float = Field(0.9, gt=0, le=1)
    """Prior: the probability that every cluster is a single ray."""
    spread_deg: tuple[Degrees, Degrees] = (0.7, 12.0)
    """Prior: the range of a cluster's angular spread."""
    pattern_error_deg: tuple[Degrees, Degrees] = (1.0, 11.0)
    """Prior: the range of the rms error in an element's phase."""
    horizon_slope: float = Field(0.35, gt=0, le=1)
    """Prior: elevations are `1/horizon_slope` times as dense at the horizon as uniform ones."""
    max_rays: int = Field(40, ge=2, le=100)
    """Prior: the most rays in a channel."""

    model_error: float = Field(0.02, ge=0.001, le=1)
    """Likelihood: the relative error in an amplitude that the grid and weak rays cause."""
    freedom_strong: float = Field(10.0, ge=1, le=1000)
    """Likelihood: the degrees of freedom of a strong reading, whose error is mostly the model's."""
    freedom_weak: float = Field(100.0, ge=1, le=1000)
    """Likelihood: those of a weak reading, whose error is mostly noise."""
    noise_sigmas: float = Field(3.0, ge=1, le=10)
    """Likelihood: a deviation of more standard deviations than this is not put down to noise."""

    chains: int = Field(128, ge=32, le=512)
    """Sampler: the Markov chains that each stage runs."""
    states: int = Field(4, ge=1, le=16)
    """Sampler: the particles that each chain gives."""
    moves: float = Field(2.1, gt=0, le=1000)
    """Sampler: the moves between two particles, for each angle of each of the `strongest_rays`."""
    long_round_power: float = Field(0.33, ge=0, le=1)
    """Sampler: a round's last stage has more moves, by this power of the round's slots."""
    least_effective: float = Field(0.17, gt=0, lt=1)
    """Sampler: the share of the particles that a stage should leave effective."""
    least_weight_power: float = Field(0.55, gt=0, le=1)
    """Sampler: resampling raises the weights to this power where many angles are unknown. Exact
    weights would remove modes that the chains have yet to improve."""
    exact_angles: float = Field(4.4, gt=0)
    """Sampler: with up to this many unknown angles, that power is 1."""
    proposal_power: float = Field(4.0, ge=0, le=10)
    """Sampler: a reading proposes rays in proportion to this power of its significance."""

    shortlist: int = Field(16, ge=1, le=256)
    """Answer: the pairs whose probability of a hit is estimated."""
    strongest_rays: int = Field(12, ge=1, le=100)
    """Answer: the rays of a particle that are searched for its best pair and used in plans. The
    sampler makes no further moves for a particle that has more."""
    least_share: float = Field(0.25, gt=0, le=1)
    """Answer: a beam or a ray with less than this share of the best one's gain is not searched."""
    unsounded_trust: float = Field(0.935, gt=0, le=1)
    """Answer: multiplies the confidence in a pair that has been inferred but never sounded."""

    candidates: int = Field(180, ge=1, le=10_000)
    """Planner: the shaped slots that are tried for each one that is sounded."""
    fresh_share: float = Field(0.3, gt=0, le=1)
    """Planner: the share of those that are drawn afresh. The rest vary the best so far."""
    jitter: float = Field(0.3, ge=0, le=1)
    """Planner: the scale of a random shift of a beam, in its own widths."""
    direct_candidates: int = Field(3, ge=1, le=64)
    """Planner: the slots of codebook pairs that are tried beside the shaped ones."""
    compared: int = Field(96, ge=8, le=1024)
    """Planner: the particles on which a candidate is scored."""
    kernel_width: float = Field(2.0, gt=0, le=100)
    """Planner: the variance of the kernel that compares particles, over that of a reading."""
    restart_share: float = Field(0.3, ge=0, le=1)
    """Planner: once a slot adds less than this share of the first slot's information, the
    particles cannot show what is left to learn, and the round's earlier slots are set aside."""

    scan_points: int = Field(64, ge=4, le=512)
    """Planner: the points of each end's grid on which an undetected ray is sought."""
    scan_levels: tuple[NonNegativeInt, NonNegativeInt] = (1, 3)
    """Planner: a scan tries sectors this many half octaves narrower than suit a flat posterior."""

    opening_readings: float = Field(28.0, gt=0, le=1e4)
    """Rounds: `τ` before any reading, times the RF chains."""
    slots_scale: float = Field(2.0, gt=0, le=100)
    """Rounds: `τ` after that, over the ratio of the answer's entropy to one slot's information."""
    regret_scale: float = Field(0.5, gt=0, le=10)
    """Rounds: the rate that an answer loses, over what the particles expect it to lose."""
    growth_slots: int = Field(64, ge=1)
    """Rounds: each has at least one slot for every so many spent, which saves computing time."""
    free_confidence: float = Field(0.94, gt=0, lt=1)
    """Rounds: the default `confidence` where feedback is free and unlimited."""
    patient_readings: float = Field(70.0, gt=0, le=1e4)
    """Rounds: the default `patience`, in readings, times the accepted probability of a miss."""
