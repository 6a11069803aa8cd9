"""Every parameter of `scout`. The manual's page on it says what the main ones are worth."""

from typing import Annotated, TypeAlias

from pydantic import ConfigDict, Field, NonNegativeInt

from beamscout.core.options import Options

Degrees: TypeAlias = Annotated[float, Field(ge=0.01, le=30)]


class ScoutParameters(Options):
    """The parameters of `scout`'s two models, its sampler and its planner."""

    model_config = ConfigDict(frozen=True)

    gain_db: float = Field(-10.0, ge=-40, le=20)
    """Prior: the mean of the channel's total SNR per antenna."""
    gain_deviation_db: float = Field(11.0, ge=1, le=15)
    """Prior: its standard deviation, which is wide enough that the readings decide the SNR."""
    rays: float = Field(3.0, ge=0.5, le=40)
    """Prior: this many rays are half as probable as very few."""
    ray_tail: float = Field(4.0, ge=0, le=10)
    """Prior: the probability of more rays than that falls as this power of their number."""
    pattern_error_deg: tuple[Degrees, Degrees] = (1.0, 11.0)
    """Prior: the range of the rms error in an element's phase."""
    horizon_slope: float = Field(0.35, gt=0, le=1)
    """Prior: elevations are `1/horizon_slope` times as dense at the horizon as uniform ones."""
    max_rays: int = Field(12, ge=2, le=100)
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
    moves: float = Field(3.5, gt=0, le=1000)
    """Sampler: the moves between two particles, for each angle of each ray."""
    least_effective: float = Field(0.35, gt=0, lt=1)
    """Sampler: the share of the particles that a stage should leave effective."""
    exact_angles: float = Field(4.4, gt=0)
    """Sampler: with more unknown angles than this, resampling raises the weights to the power of
    this over their number. Exact weights would remove modes that the chains have yet to improve."""
    proposal_power: float = Field(4.0, ge=0, le=10)
    """Sampler: a reading proposes rays in proportion to this power of its significance."""

    sparse_rays: float = Field(2.6, ge=0)
    """Power map: it replaces the rays once their effective number, `(Σg)²/Σg²`, reaches this."""
    map_steps: int = Field(12, ge=1, le=1000)
    """Power map: the steps of its fit."""
    smoothing_bins: float = Field(0.5, ge=0.01, le=10)
    """Power map: the standard deviation of the kernel that smooths it between those steps."""
    map_variance: float = Field(0.8, ge=0.01, le=10)
    """Power map: the variance of a pair's log SNR, over the log of the pairs that it is among."""
    headroom: float = Field(2.0, ge=1, le=1000)
    """Power map: a pair may be this many times stronger than the readings allow, since ripple and
    fading can lower a reading."""

    shortlist: int = Field(16, ge=1, le=256)
    """Answer: the pairs whose probability of a hit is estimated."""
    least_share: float = Field(0.25, gt=0, le=1)
    """Answer: a beam or a ray with less than this share of the best one's gain is not searched."""
    unsounded_trust: float = Field(0.935, gt=0, le=1)
    """Answer: multiplies the confidence in a pair that was never sounded, and its expected rate."""

    candidates: int = Field(180, ge=1, le=10_000)
    """Planner: the shaped slots that are tried for each one that is sounded."""
    fresh_share: float = Field(0.3, gt=0, le=1)
    """Planner: the share of those that are drawn afresh. The rest vary the best so far."""
    jitter: float = Field(0.3, ge=0, le=1)
    """Planner: the scale of a random shift of a beam, in its own widths."""
    compared: int = Field(96, ge=8, le=1024)
    """Planner: the particles on which a candidate is scored."""
    kernel_width: float = Field(2.0, gt=0, le=100)
    """Planner: the variance of the kernel that compares particles, over that of a reading."""
    restart_share: float = Field(0.3, ge=0, le=1)
    """Planner: once a slot adds less than this share of the first slot's information, the
    particles cannot show what is left to learn, and the round's earlier slots are set aside."""

    cosine_overlap: float = Field(1.4, ge=1, le=4)
    """Planner: the width of the first round's sloped sectors, over the step between them."""
    scan_points: int = Field(64, ge=4, le=512)
    """Planner: the points of each end's grid on which an undetected ray is sought."""
    scan_levels: tuple[NonNegativeInt, NonNegativeInt] = (1, 3)
    """Planner: a scan tries sectors this many half octaves narrower than suit a flat posterior."""

    opening_readings: float = Field(28.0, gt=0, le=1e4)
    """Rounds: `τ` before any reading, times the RF chains."""
    slots_scale: float = Field(2.0, gt=0, le=100)
    """Rounds: `τ` after that, over the ratio of the answer's entropy to one slot's information."""
    regret_scale: float = Field(0.33, gt=0, le=10)
    """Rounds: the odds `R/(1 − R)` of the rate that an answer loses, over the model's odds."""
    growth_slots: int = Field(32, ge=1)
    """Rounds: each has at least one slot for every so many spent, which saves computing time."""
    free_confidence: float = Field(0.94, gt=0, lt=1)
    """Rounds: the default `confidence` where feedback is free and unlimited."""
    patient_readings: float = Field(70.0, gt=0, le=1e4)
    """Rounds: the default `patience`, in readings, times the accepted probability of a miss."""
