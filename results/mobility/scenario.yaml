# Resolved by beamscout. It runs again as it is.
name: mobility
description: Rate against the UE's speed and the block's length, as a UE passes the BS.
trials: 10
seed: 1
ue:
  antennas: 16
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_error_deg: 0.0
  gain_error_db: 0.0
bs:
  antennas: 64
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_error_deg: 0.0
  gain_error_db: 0.0
  rf_chains: 4
channel:
  model: geometric
  bs_position_m: [0.0, 0.0, 0.0]
  ue_positions_m:
  - [15.0, -6.0, 0.0]
  scatterers_m:
  - [8.0, 9.0, 0.0]
  - [6.0, -12.0, 0.0]
  - [25.0, 4.0, 0.0]
  scatter_loss_db: 10.0
  line_of_sight: true
link:
  snr_db: -5.0
  noise_figure_db: 7.0
  path_loss_db: 0.0
  subcarriers: 64
  bandwidth_mhz: 100.0
  carrier_ghz: 28.0
  noise: drawn
  receiver: energy
  reading_range_db: [0.0, 40.0]
  outage_snr_db: 0.0
timing: {block_slots: 11200, blocks: 20, slot_us: 8.92, feedback_slots: 10}
budget: {overhead: 0.25}
motion: {speed_mps: 0.0, rotation_deg_per_s: 0.0}
blockage: {rate_per_s: 0.0, duration_ms: 300.0, depth_db: 20.0}
users: 1
agents:
- {agent: exhaustive, label: exhaustive}
- {agent: sbl, label: sbl, sounding: spread, verify_rounds: 0, verify_share: 0.4, smoothing: 0.3, 
    keep_readings: true, max_paths: 12, sparse_paths: 2, sweeps: 1}
- {agent: hierarchical, label: hierarchical, ue_sectors: 16, bs_sectors: 8, keep_first: 4, keep: 2, 
    sift: false, rounds: null}
- {agent: scout, label: scout, confidence: 0.94, patience: null}
- {agent: tracker, label: tracker, slots: 3, hysteresis_db: 0.6, drop_db: 5.0, realign_blocks: 50, 
    lookout: true}
sweep:
  timing.block_slots: [500, 2000, 8000]
  motion.speed_mps: [1, 3, 10, 30]
