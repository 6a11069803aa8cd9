# `hierarchical` runs with each set of options that won at some SNR and cost, on another seed.
name: feedback
description: Rate as feedback gets dearer, on the reference link.
seed: 1
trials: 200

budget: {overhead: 1}

agents:
  - exhaustive
  - chaser
  - scout
  - agent: hierarchical
    vary:
      ue_sectors, bs_sectors, keep_first, keep, rounds:
        [[8, 8, 2, 2, 3], [8, 8, 3, 2, 3], [16, 16, 2, 1, 2], [32, 16, 8, 1, 2]]

sweep:
  link.snr_db: [0, -10, -20]
  timing.feedback_slots: [10, 100, 336]
