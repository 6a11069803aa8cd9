# Resolved by beamscout. It runs again as it is.
name: munich-walk
description: Tracking against realigning in every block, on a ten-second walk that loses line of 
  sight halfway.
trials: 5
seed: 1
ue:
  antennas: [4, 4]
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_error_deg: 0.0
  gain_error_db: 0.0
bs:
  antennas: [16, 16]
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_error_deg: 0.0
  gain_error_db: 0.0
  rf_chains: 4
channel: {model: paths, file: ../../scenarios/munich_walk.csv}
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
timing: {block_slots: 5000, blocks: 200, slot_us: 10.0, feedback_slots: 0}
budget: {overhead: 0.1}
motion: {speed_mps: 0.0, rotation_deg_per_s: 0.0}
blockage: {rate_per_s: 0.0, duration_ms: 300.0, depth_db: 20.0}
users: 1
agents:
- {agent: exhaustive, label: exhaustive}
- {agent: hierarchical, label: hierarchical, ue_sectors: 16, bs_sectors: 8, keep_first: 4, keep: 2, 
    sift: false, rounds: null}
- {agent: scout, label: scout, confidence: 0.94, patience: null}
- {agent: tracker, label: tracker, slots: 3, hysteresis_db: 0.6, drop_db: 5.0, realign_blocks: 50, 
    lookout: true}
