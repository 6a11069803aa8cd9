"""Every tuned number of `chaser`. Each is also an option of the agent."""

from pydantic import Field

from beamscout.core.options import Options


class Parameters(Options):
    """Most users need only `risk`."""

    # When to stop.
    risk: float = Field(0.2, gt=0, lt=1)
    """Stop when a path as strong as the best reading would have gone undetected with less than this
    probability. Lower values spend more slots and hit more often. Misses are rarer than this,
    because often there is no such path."""
    detection_sigmas: float = Field(3.0, ge=0.1, le=100)
    """About how many standard deviations a path must stand out of the noise to be detected. A
    reading this far from the model also has the paths behind it located again."""
    gaussian_looks: int = Field(4, ge=1, le=4096)
    """With fewer subcarriers than this, noise has a long tail, so paths must stand out more."""

    # How much to explore in a round.
    first_batch: float = Field(0.3, gt=0, le=4096)
    """The first batch has this many slots times the root of exhaustive search's. That is about
    enough for one reading to fall on a strong path's row or column."""
    growth: float = Field(0.25, ge=0.01, le=100)
    """With free feedback, a batch adds at most this share to the slots explored."""
    growth_power: float = Field(3.2, ge=1, le=8)
    """Denser readings come nearer to a path, so the square of its deflection grows as their number
    to this power."""
    batch_per_feedback: float = Field(0.6, ge=0, le=100)
    """A batch has at least this many slots for each slot that its round costs, and the first batch
    has that many more."""
    miss_cost: float = Field(0.1, ge=0, le=1)
    """Roughly the share of a block's data that a miss loses. A last round is skipped if it is
    expected to gain less than it costs."""

    # Where to explore.
    half_width: float = Field(0.25, ge=0.01, le=100)
    """The offset, in beams, at which the similarity of two beams is one half. It is small because
    the paths that are hardest to detect have weak sidelobes."""
    prior_power: float = Field(0.6, ge=0, le=4)
    """The readings' density follows the prior on directions, raised to this power."""
    base_coverage: float = Field(0.02, ge=0, le=100)
    """The coverage that every UE beam starts with, so that the prior orders the first slots too."""

    # Fitting paths.
    misfit: float = Field(0.1, ge=0.001, le=10)
    """The relative error of any modelled reading. This and the next two are tight even on rich
    links: a false candidate costs a slot, but a real one that is explained away costs the hit."""
    path_error: float = Field(0.2, ge=0, le=10)
    """The relative error of what a fitted path is said to give a pair. So a peak that is modelled a
    little below the best reading may yet beat it."""
    interference: float = Field(0.06, ge=0, le=10)
    """Two paths' cross term has this variance times the product of their SNRs."""
    anchor_sigmas: float = Field(1.7, ge=0, le=100)
    """A reading this many standard deviations above the model is an anchor, around which a path is
    sought. It is low because a slot spent on noise costs less than finding a lost path again."""
    faint_sigmas: float = Field(4.0, ge=0, le=100)
    """An anchor below this many standard deviations is faint. Only paths that would have raised it
    are considered, and their directions are not refined."""
    coarse_detail: float = Field(0.5, ge=0.1, le=1)
    """The share of the usual cells that are used behind a faint anchor, and across a cluster."""
    reach: float = Field(3.0, gt=0, le=1000)
    """A path is sought in this many beamwidths around an anchor, divided by the share of the pairs
    that were sounded."""
    prior_log_odds: float = Field(-1.75, ge=-100, le=100)
    """The log odds of a path, for each factor of e in its strength, before any reading. A path
    that is then likelier than not is subtracted from the readings before the next is sought."""
    max_anchors: int = Field(60, ge=1, le=10_000)
    """The most anchors that a round examines. Any more wait for the next round."""

    # Sounding the paths' peaks.
    max_candidates: int = Field(8, ge=1, le=10_000)
    """The most paths whose peaks a round sounds."""
    candidate_threshold: float = Field(0.025, gt=0, le=1000)
    """A peak is sounded if its probability of beating the best reading is above this divided by the
    slots explored, which is about what one more slot of exploration would gain."""
    likely: float = Field(0.15, ge=0, le=1)
    """A peak likelier than this may end the search, so exploration waits for its reading."""
    cluster_bins: int = Field(21, ge=1, le=4096)
    """The beamwidths around its strongest ray that a cluster is taken to cover."""
    cluster_range: float = Field(20.0, ge=0, le=1e6)
    """A cluster whose strongest known ray is this many times below the best reading is ignored."""
