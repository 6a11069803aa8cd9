# Traced with Sionna RT in its Munich scene, © OpenStreetMap contributors (ODbL).
name: munich-walk
description: Tracking against realigning in every block, on a ten-second walk that loses line of sight halfway.
seed: 1
trials: 5                          # one walk, with other noise each time

ue: {antennas: [4, 4]}
bs: {antennas: [16, 16], rf_chains: 4}
channel: {model: paths, file: munich_walk.csv}
link: {snr_db: 0}                  # at the start of the walk
timing: {blocks: 200, block_slots: 5000, slot_us: 10}

agents: [exhaustive, hierarchical, scout, tracker]
