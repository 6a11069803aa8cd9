name: ktari-physical
description: Ktari's whole grid of sizes, overheads and powers, on the physical link.
seed: 1
trials: 20

bs: {rf_chains: 4}
channel: {model: saleh_valenzuela, paths: 2, wavefront: plane}
link: {subcarriers: 64, beam_squint: false}  # as in the paper; see large-arrays for the real thing

agents:
  - {agent: mf, label: mf-bcd, solver: bcd, energies: log}
  - {agent: mf, label: mf-bgd, solver: bgd, energies: log}
  - {agent: mf, label: mf-sgd, solver: sgd, energies: log}
  - {agent: nmf, label: nmf-bcd, solver: bcd, energies: log}
  - {agent: nmf, label: nmf-bgd, solver: bgd, energies: log}
  - {agent: nmf, label: nmf-sgd, solver: sgd, energies: log}
  - {agent: mlp, energies: log}
  - best_sounded
  - exhaustive

sweep:
  # The block grows with the arrays, so that exhaustive search takes 37% of it at every size.
  ue.antennas, bs.antennas, timing.block_slots:
    - [128, 128, 11200]
    - [256, 256, 44800]
    - [512, 512, 179200]
    - [1024, 1024, 716800]
  link.snr_db: [0, -10, -20]  # 1, 0.1 and 0.01 W
  budget.overhead: [0.1, 0.3, 0.5, 0.7]
