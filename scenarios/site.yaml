# Traced with Sionna RT in its Munich scene, © OpenStreetMap contributors (ODbL).
name: site
description: Trained and untrained learners on 3,553 ray-traced links around one BS in Munich.
seed: 1

ue: {antennas: 1}
bs: {antennas: 64, rf_chains: 1}
channel: {model: paths, file: munich_site.csv}
link: {tx_power_dbm: 23, noise_figure_db: 10}
timing: {block_slots: 175}         # exhaustive search takes 37% of a block, as on the reference link
training: {folds: 4}               # each holds whole 40 m squares

# The file's links are in a random order, so an agent's `trials` are a fair sample of them.
agents:
  - exhaustive
  - {agent: mf, trials: 500}
  - {agent: nmf, trials: 500}
  - {agent: mlp, trials: 100}
  - {agent: sbl, trials: 500}
  - {agent: mf, label: mf-trained, trained: true}
  - {agent: nmf, label: nmf-trained, trained: true}
  - {agent: mlp, label: mlp-trained, trained: true}
  - {agent: mlp, label: mlp-learned-beams, trained: true, sounding: learned}
  - {agent: mixture, trials: 1000}

sweep:
  budget.slots: [4, 6, 10, 16]
