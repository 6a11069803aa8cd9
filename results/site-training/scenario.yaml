# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: site-training
description: How many training sweeps the learners need, at 8 slots on the links of `site`.
trials: 600
seed: 1
ue:
  antennas: 1
  codebook:
    conjugate: false # default
    check_values: true # default
  spacing: 0.5 # default
  downtilt_deg: 0.0 # default
  slant_deg: 0.0 # default
  orientation: fixed # default
  polarization_slant_deg: 0.0 # default
  self_blockage: none # default
  element: isotropic # default
  constant_modulus: true # default
  phase_error_deg: 0.0 # default
  gain_error_db: 0.0 # default
bs:
  antennas: 64
  codebook:
    conjugate: false # default
    check_values: true # default
  spacing: 0.5 # default
  downtilt_deg: 0.0 # default
  slant_deg: 0.0 # default
  orientation: fixed # default
  polarization_slant_deg: 0.0 # default
  self_blockage: none # default
  element: isotropic # default
  constant_modulus: true # default
  phase_error_deg: 0.0 # default
  gain_error_db: 0.0 # default
  rf_chains: 1
channel:
  model: paths
  wavefront: spherical # default
  file: munich_site.csv
  check_values: true # default
link:
  direction: uplink # default
  tx_power_dbm: 23.0
  noise_figure_db: 10.0
  subcarriers: 64 # default
  bandwidth_mhz: 100.0 # default
  beam_squint: true # default
  noise: drawn # default
  receiver: energy # default
timing:
  block_slots: 11200 # default
  blocks: 1 # default
  slot_us: 8.92 # default
  feedback_slots: 0 # default
  csi_rs:
    symbols: 1 # default
    beams: 64 # default
budget:
  slots: 8
motion:
  speed_mps: 0.0 # default
  rotation_deg_per_s: 0.0 # default
blockage:
  rate_per_s: 0.0 # default
  duration_ms: 300.0 # default
  depth_db: 20.0 # default
training:
  folds: 4
users: 1 # default
agents:
- agent: mf
  label: mf # default
  trained: true
- agent: mlp
  label: mlp # default
  trained: true
- agent: mixture
  label: mixture # default
sweep:
  training.trials: [30, 100, 500, 2000]
