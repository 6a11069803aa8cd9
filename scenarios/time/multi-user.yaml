name: multi-user
description: Each user's rate and wait, the sum rate and fairness, as more users contend for one BS.
seed: 1
trials: 20

ue: {antennas: 32}
bs: {antennas: 128, rf_chains: 4}
channel: {model: saleh_valenzuela, paths: 2}
link: {snr_db: 0}
timing: {block_slots: 11200}
budget: {overhead: 0.2}

agents: [exhaustive, sbl, hierarchical, scout]

sweep:
  users: [1, 2, 4, 8, 16]
