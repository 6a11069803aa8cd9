# The figures in docs/agents/sparse-search.md. No constant was tuned on this seed.
# Munich was traced with Sionna RT, © OpenStreetMap contributors (ODbL).
name: sparse-search
description: sbl and chaser on sparse, rich and ray-traced links.
seed: 2027
trials: 200

agents:
  - best_sounded
  - sbl
  - {agent: chaser, vary: {budget.overhead: [1]}}

cases:
  reference, 0 dB: &thousand {agents.sbl.trials: 1000}
  reference, −10 dB: {<<: *thousand, link.snr_db: -10}
  reference, −20 dB: {<<: *thousand, link.snr_db: -20}
  one subcarrier: {link.subcarriers: 1}
  10° phase errors: {ue.phase_error_deg: 10, bs.phase_error_deg: 10}
  clustered:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
  Munich, BS 16 × 16: &munich
    channel: {model: paths, file: munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
  Munich, BS 8 × 8: {<<: *munich, bs.antennas: [8, 8]}
  CDL-A, BS 8 × 8:
    channel: {model: cdl, profile: A}
    ue.antennas: [4, 4]
    bs.antennas: [8, 8]
