name: block-length
description: Rate against the block's length, for a UE that walks and turns. Short blocks pay more overhead; long ones go stale.
seed: 1
trials: 20

ue: {antennas: 32}
bs: {antennas: 64, rf_chains: 4}
channel: {model: saleh_valenzuela, paths: 2}
link: {snr_db: -5}
motion: {speed_mps: 1.4, rotation_deg_per_s: 30}
timing: {blocks: 10, feedback_slots: 10}
budget: {overhead: 0.2}

agents: [exhaustive, sbl, hierarchical, tracker]

sweep:
  timing.block_slots: [300, 1000, 3000, 10000, 30000]
