# Resolved by beamscout. It runs again as it is.
name: feedback
description: Rate as feedback gets dearer, on the reference link.
trials: 200
seed: 1
ue:
  antennas: 128
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_error_deg: 0.0
  gain_error_db: 0.0
bs:
  antennas: 128
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_error_deg: 0.0
  gain_error_db: 0.0
  rf_chains: 4
channel: {model: saleh_valenzuela, paths: 2, max_delay_ns: 160.0, rays: 1, spread_deg: 3.0, 
    ray_delay_ns: 20.0}
link:
  snr_db: 0.0
  noise_figure_db: 7.0
  path_loss_db: 0.0
  subcarriers: 64
  bandwidth_mhz: 100.0
  carrier_ghz: 28.0
  noise: drawn
  receiver: energy
  reading_range_db: [0.0, 40.0]
  outage_snr_db: 0.0
timing: {block_slots: 11200, blocks: 1, slot_us: 8.92, feedback_slots: 0}
budget: {overhead: 1.0}
motion: {speed_mps: 0.0, rotation_deg_per_s: 0.0}
blockage: {rate_per_s: 0.0, duration_ms: 300.0, depth_db: 20.0}
users: 1
agents:
- {agent: exhaustive, label: exhaustive}
- {agent: chaser, label: chaser, risk: 0.2}
- {agent: scout, label: scout, confidence: 0.94, patience: null}
- agent: hierarchical
  label: hierarchical
  ue_sectors: 16
  bs_sectors: 8
  keep_first: 4
  keep: 2
  sift: false
  rounds: null
  vary:
    ue_sectors, bs_sectors, keep_first, keep, rounds:
    - [8, 8, 2, 2, 3]
    - [8, 8, 3, 2, 3]
    - [16, 16, 2, 1, 2]
    - [32, 16, 8, 1, 2]
sweep:
  link.snr_db: [0, -10, -20]
  timing.feedback_slots: [10, 100, 336]
