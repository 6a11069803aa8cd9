"""The matched filter for one path, over every pair of a UE direction and a BS direction.

A path of strength `A` adds `A·h_m` to reading `m`, where `h_m = F_m(u)·W_m(b)` is the product of
the UE beam's gain in direction `u` and the BS beam's gain in direction `b`. Let `r_m` be the part
of the reading that is still unexplained, and `w_m` the inverse of its variance. Then

    q(u, b) = Σ w_m·r_m·h_m        s(u, b) = Σ w_m·h_m²

For Gaussian errors, the path's log-likelihood ratio is `A·q − A²·s/2`, which is largest at
`A = q/s`. Readings that share a UE beam are summed first, so each sum is one matrix product.
"""

import numpy as np

from beamscout.core.types import Floats, Ints


def matched_filter(
    ue_gains: Floats, bs_gains: Floats, weights: Floats, residual: Floats
) -> tuple[Floats, Floats]:
    """`q` and `s`, each (UE directions, BS directions), for any beams.

    `ue_gains` is (slots, UE directions), `bs_gains` is (slots, chains, BS directions), and
    `weights` and `residual` are (slots, chains). Readings that are not grouped into slots can be
    given as slots of one chain.

    >>> rng = np.random.default_rng(0)
    >>> ue, bs = rng.exponential(size=(20, 8)), rng.exponential(size=(20, 2, 9))
    >>> q, s = matched_filter(ue, bs, np.ones((20, 2)), 3 * ue[:, [5]] * bs[..., 2])
    >>> divmod(int(np.argmax(q**2 / s)), 9), round(float(q[5, 2] / s[5, 2]), 6)
    ((5, 2), 3.0)
    """
    q = gain_sums(ue_gains, bs_gains, weights * residual)
    return q, gain_sums(ue_gains**2, bs_gains**2, weights)


def gain_sums(ue_gains: Floats, bs_gains: Floats, values: Floats) -> Floats:
    """`Σ values_m·h_m`, in the gains' precision. The shapes are those of `matched_filter`."""
    return np.dot(ue_gains.T, np.einsum("sc,scp->sp", values.astype(bs_gains.dtype), bs_gains))


def codebook_matched_filter(
    ue_gains: Floats, bs_gains: Floats, ue: Ints, bs: Ints, weights: Floats, residual: Floats
) -> tuple[Floats, Floats]:
    """`q` and `s` for readings of the codebook pairs `(ue[m], bs[m])`, in single precision.

    The gains are (beams, directions), so that no beam's gains are copied for each of its readings.
    """
    from beamscout.agents.measurement.beam_sums import sums_by_ue_beam

    sums = sums_by_ue_beam(len(ue_gains), ue, bs, weights, residual, bs_gains)
    return ue_gains.T @ sums[0], (ue_gains * ue_gains).T @ sums[1]
