name: mobility
description: Rate against the UE's speed and the block's length, as a UE passes the BS.
seed: 1
trials: 10

ue: {antennas: 16}
bs: {antennas: 64, rf_chains: 4}
channel:
  model: geometric
  ue_positions_m: [[15, -6, 0]]    # the UE heads along +y from here
  scatterers_m: [[8, 9, 0], [6, -12, 0], [25, 4, 0]]
link: {snr_db: -5}
timing: {blocks: 20, feedback_slots: 10}
budget: {overhead: 0.25}

agents: [exhaustive, sbl, hierarchical, scout, tracker]

sweep:
  timing.block_slots: [500, 2000, 8000]
  motion.speed_mps: [1, 3, 10, 30]
