name: ktari-printed
description: Ktari's whole grid, under a reading of the equations that fits the printed tables.
seed: 1
trials: 20

bs: {rf_chains: 4}
channel: {model: saleh_valenzuela, paths: 2, wavefront: plane}
link: {subcarriers: 1, noise: mean, beam_squint: false}
timing: {block_slots: 716800}

agents:
  - {agent: mf, label: mf-bcd, solver: bcd, energies: linear}
  - {agent: mf, label: mf-bgd, solver: bgd, energies: linear}
  - {agent: mf, label: mf-sgd, solver: sgd, energies: linear}
  - {agent: nmf, label: nmf-bcd, solver: bcd, energies: linear}
  - {agent: nmf, label: nmf-bgd, solver: bgd, energies: linear}
  - {agent: nmf, label: nmf-sgd, solver: sgd, energies: linear}
  - {agent: mlp, energies: linear}
  - best_sounded

sweep:
  # Beams of modulus 1/N and a pilot of 1/√P give snr_db = −20·log10 N − 10·log10 P.
  ue.antennas, bs.antennas, link.snr_db:
    - [128, 128, -42.144]  # 1 W
    - [128, 128, -32.144]  # 0.1 W
    - [128, 128, -22.144]  # 0.01 W
    - [256, 256, -48.165]  # 1 W
    - [256, 256, -38.165]  # 0.1 W
    - [256, 256, -28.165]  # 0.01 W
    - [512, 512, -54.185]  # 1 W
    - [512, 512, -44.185]  # 0.1 W
    - [512, 512, -34.185]  # 0.01 W
    - [1024, 1024, -60.206]  # 1 W
    - [1024, 1024, -50.206]  # 0.1 W
    - [1024, 1024, -40.206]  # 0.01 W
  budget.overhead: [0.1, 0.3, 0.5, 0.7]
