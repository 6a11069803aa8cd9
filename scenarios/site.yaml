# Traced with Sionna RT in its Munich scene, © OpenStreetMap contributors (ODbL).
name: site
description: Trained and untrained learners on ray-traced links around one BS in Munich.
seed: 1
trials: 1000                       # of 3,553 links, which the file holds in a random order

ue: {antennas: 1}
bs: {antennas: 64, rf_chains: 1}
channel: {model: paths, file: munich_site.csv}
link: {tx_power_dbm: 23, noise_figure_db: 10}
timing: {block_slots: 175}         # exhaustive search takes 37% of a block, as on the reference link
training: {folds: 4}               # each holds whole 40 m squares, and all the links are learnt from

agents:
  - exhaustive
  - {agent: mf, vary: &budgets {budget.slots: [4, 8, 16]}}
  - {agent: sbl, vary: *budgets}
  - agent: mf
    label: mf-trained
    trained: true
    vary: &sizes                   # the three budgets, and smaller training sets at the least of them
      budget.slots, training.trials: [[4, 30], [4, 100], [4, null], [8, null], [16, null]]
  - {agent: mlp, label: mlp-trained, trained: true, vary: *sizes}
  - {agent: mlp, label: mlp-learned-beams, trained: true, sounding: learned, vary: *budgets}
  - {agent: mixture, vary: *sizes}
