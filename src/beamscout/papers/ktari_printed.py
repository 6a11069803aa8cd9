"""What Ktari's Tables 2 and 3 print."""

SIZES = (128, 256, 512, 1024)
PRINTED_OVERHEAD = 0.1
"""The least overhead that the paper finds, in every row of both tables."""

# By power in watts, then by size: the model, its train NMSE and its test NMSE. From the paper,
# which is licensed CC BY 4.0.
TABLE_2 = {
    1.0: [
        ("nmf-bgd rank=2 step_size=1e-3", 8.407746e-6, 9.147875e-6),
        ("mf-bgd rank=3 step_size=1e-3", 4.102708e-6, 7.344720e-6),
        ("mf-bgd rank=4 step_size=1e-3", 8.374633e-7, 9.417057e-7),
        ("nmf-sgd rank=4 step_size=1e-2", 1.219227e-7, 1.616363e-7),
    ],
    0.1: [
        ("nmf-sgd rank=2 step_size=1e-3", 0.000191, 0.000276),
        ("nmf-sgd rank=3 step_size=1e-3", 4.648861e-5, 5.775554e-5),
        ("nmf-bgd rank=4 step_size=1e-3", 1.052556e-5, 1.170430e-5),
        ("nmf-bgd rank=4 step_size=1e-3", 1.600790e-6, 1.695907e-6),
    ],
    0.01: [
        ("mf-sgd rank=2 step_size=1e-6", 0.115517, 0.118776),
        ("mf-bgd rank=3 step_size=1e-4", 0.016475, 0.016679),
        ("nmf-sgd rank=4 step_size=1e-6", 0.003371, 0.003449),
        ("mf-bgd rank=4 step_size=1e-5", 0.001681, 0.001948),
    ],
}
NETWORKS = (
    "mlp depth=3 width=8 batch_size=4 step_size=1e-4",
    "mlp depth=3 width=16 batch_size=16 step_size=1e-3",
    "mlp depth=3 width=64 batch_size=32 step_size=1e-4",
    "mlp depth=3 width=64 batch_size=64 step_size=1e-4",
)
NETWORK_ERRORS = {
    1.0: [
        (0.001144, 0.002639),
        (3.941522e-5, 3.948157e-6),
        (3.305507e-5, 3.335168e-5),
        (9.810028e-6, 9.857067e-6),
    ],
    0.1: [
        (0.007569, 0.007662),
        (0.000139, 0.000288),
        (5.419598e-5, 5.756302e-5),
        (1.184073e-5, 1.72301e-5),
    ],
    0.01: [
        (0.049559, 0.071185),
        (0.017011, 0.017634),
        (0.000141, 0.000666),
        (1.700140e-4, 1.702889e-4),
    ],
}
TABLE_3 = {
    power: [(network, *errors) for network, errors in zip(NETWORKS, row, strict=True)]
    for power, row in NETWORK_ERRORS.items()
}
