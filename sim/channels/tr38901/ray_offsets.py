"""How TR 38.901 spreads a cluster into rays: Tables 7.5-3 and 7.5-5."""

import numpy as np

RAY_OFFSETS = (0.0447, 0.1413, 0.2492, 0.3715, 0.5129, 0.6797, 0.8844, 1.1481, 1.5195, 2.1551)
"""A cluster's rays lie this many spreads to either side of it."""
OFFSETS = np.outer(RAY_OFFSETS, [1, -1]).ravel()
"""Each ray's, in the report's order."""
RAYS = len(OFFSETS)

SUB_CLUSTERS = {
    0.0: (1, 2, 3, 4, 5, 6, 7, 8, 19, 20),
    1.28: (9, 10, 11, 12, 17, 18),
    2.56: (13, 14, 15, 16),
}
"""The rays of the two strongest clusters, from 1, by their lag in the cluster's delay spreads."""
