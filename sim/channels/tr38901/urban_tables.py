"""The parameters of UMa and UMi: 3GPP TR 38.901 V19.2, Tables 7.5-2, 7.5-4 and 7.5-6.

The figures are 3GPP's, taken from NVIDIA's transcription for Sionna. Each row has three columns:
with a line of sight, without one, and indoors. A pair (a, b) stands for `a·x + b`, where x is the
logarithm of the carrier that `Cell.log_carrier` gives.
"""

Entry = float | tuple[float, float]
Table = dict[str, tuple[Entry, Entry, Entry]]

LARGE_SCALE = ("SF", "K", "DS", "ASD", "ASA", "ZSD", "ZSA")
"""Shadow fading and the K-factor, in dB, and then the log10 of the spreads: of the delays in
seconds, and in degrees of the azimuths (A) and zeniths (Z) of departure (D) and arrival (A)."""

AZIMUTH_SCALING = {12: 1.146, 19: 1.273, 20: 1.289}
ZENITH_SCALING = {12: 1.104, 19: 1.184, 20: 1.178}
"""By the number of clusters."""

UMA: Table = {
    "DS mean": ((-0.0794, -7.067), (-0.134, -6.47), -6.62),
    "DS deviation": ((0.026, 0.57), 0.39, 0.32),
    "ASD mean": (0.92, 1.09, 0.58),
    "ASD deviation": (0.31, 0.44, 0.7),
    "ASA mean": (1.76, (-0.25, 2.04), 1.76),
    "ASA deviation": (0.19, (-0.03, 0.17), 0.16),
    "ZSA mean": (0.96, (-0.2856, 1.445), 1.01),
    "ZSA deviation": (0.15, 0.17, 0.43),
    "ZSD deviation": (0.4, 0.49, 0.49),
    "SF deviation": (4, 6, 7),
    "K mean": (9, 0, 0),
    "K deviation": (3.5, 0, 0),
    "XPR mean": (8, 7, 9),
    "XPR deviation": (4, 3, 5),
    "clusters": (12, 20, 12),
    "delay scaling": (2.5, 2.3, 2.2),
    "cluster shadowing": (3, 3, 4),
    "cluster DS": ((-3.4084, 6.5622), (-3.4084, 6.5622), 11),
    "cluster ASD": (3.58, 1.8, 1.8),
    "cluster ASA": (11, 15, 8),
    "cluster ZSA": (7, 7, 3),
    "SF distance": (37, 50, 7),
    # Correlations. Those that are left out are 0.
    "SF with DS": (-0.4, -0.4, -0.5),
    "SF with ASD": (-0.5, -0.6, 0.2),
    "SF with ASA": (-0.5, 0, 0),
    "SF with ZSA": (-0.8, -0.4, 0),
    "K with DS": (-0.4, 0, 0),
    "K with ASA": (-0.2, 0, 0),
    "DS with ASD": (0.4, 0.4, 0.4),
    "DS with ASA": (0.8, 0.6, 0.4),
    "DS with ZSD": (-0.2, -0.5, -0.6),
    "DS with ZSA": (0, 0, -0.2),
    "ASD with ASA": (0, 0.4, 0),
    "ASD with ZSD": (0.5, 0.5, -0.2),
    "ASD with ZSA": (0, -0.1, 0),
    "ASA with ZSD": (-0.3, 0, 0),
    "ASA with ZSA": (0.4, 0, 0.5),
    "ZSD with ZSA": (0, 0, 0.5),
}

UMI: Table = {
    "DS mean": ((-0.18, -7.28), (-0.22, -6.87), -6.62),
    "DS deviation": (0.39, (0.19, 0.22), 0.32),
    "ASD mean": ((-0.05, 1.21), (-0.24, 1.54), 1.25),
    "ASD deviation": ((0.08, 0.29), (0.1, 0.33), 0.42),
    "ASA mean": ((-0.07, 1.66), (-0.07, 1.76), 1.76),
    "ASA deviation": ((0.021, 0.26), (0.05, 0.27), 0.16),
    "ZSA mean": ((-0.11, 0.81), (-0.03, 0.92), 1.01),
    "ZSA deviation": ((-0.03, 0.29), (-0.05, 0.35), 0.43),
    "ZSD deviation": (0.35, 0.35, 0.35),
    "SF deviation": (4, 7.82, 7),
    "K mean": (9, 0, 0),
    "K deviation": (5, 0, 0),
    "XPR mean": (9, 8, 9),
    "XPR deviation": (3, 3, 5),
    "clusters": (12, 19, 12),
    "delay scaling": (3, 2.1, 2.2),
    "cluster shadowing": (3, 3, 4),
    "cluster DS": (5, 11, 11),
    "cluster ASD": (3, 10, 5),
    "cluster ASA": (17, 22, 8),
    "cluster ZSA": (7, 7, 3),
    "SF distance": (10, 13, 7),
    # Correlations. Those that are left out are 0.
    "SF with K": (0.5, 0, 0),
    "SF with DS": (-0.4, -0.7, -0.5),
    "SF with ASD": (-0.5, 0, 0.2),
    "SF with ASA": (-0.4, -0.4, 0),
    "K with DS": (-0.7, 0, 0),
    "K with ASD": (-0.2, 0, 0),
    "K with ASA": (-0.3, 0, 0),
    "DS with ASD": (0.5, 0, 0.4),
    "DS with ASA": (0.8, 0.4, 0.4),
    "DS with ZSD": (0, -0.5, -0.6),
    "DS with ZSA": (0.2, 0, -0.2),
    "ASD with ASA": (0.4, 0, 0),
    "ASD with ZSD": (0.5, 0.5, -0.2),
    "ASD with ZSA": (0.3, 0.5, 0),
    "ASA with ZSA": (0, 0.2, 0.5),
    "ZSD with ZSA": (0, 0, 0.5),
}
