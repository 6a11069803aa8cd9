# Traced with Sionna RT in its Munich scene, © OpenStreetMap contributors (ODbL).
name: site-training
description: How many training sweeps the learners need, at 8 slots on the links of `site`.
seed: 1
trials: 600

ue: {antennas: 1}
bs: {antennas: 64, rf_chains: 1}
channel: {model: paths, file: munich_site.csv}
link: {tx_power_dbm: 23, noise_figure_db: 10}
budget: {slots: 8}
training: {folds: 4}

agents:
  - {agent: mf, trained: true}
  - {agent: mlp, trained: true}
  - mixture

sweep:
  training.trials: [30, 100, 500, 2000]
