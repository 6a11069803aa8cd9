name: blockage
description: Rate, outage and recovery as paths are blocked more and more often.
seed: 1
trials: 10

ue: {antennas: 16}
bs: {antennas: 64, rf_chains: 4}
channel: {model: saleh_valenzuela, paths: 3}
link: {snr_db: -5, outage_snr_db: 5}
blockage: {duration_ms: 200, depth_db: 25}
timing: {blocks: 100, block_slots: 2000, slot_us: 10}
budget: {overhead: 0.25}

agents: [exhaustive, hierarchical, tracker]

sweep:
  blockage.rate_per_s: [0.3, 1, 3, 10]
