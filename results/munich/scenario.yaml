# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: munich
description: The four learners on 200 ray-traced links in Munich at 28 GHz, with planar arrays.
trials: 200
seed: 1
ue:
  antennas: [4, 4]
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
  antennas: [16, 16]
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
  rf_chains: 4
channel:
  model: paths
  wavefront: spherical # default
  file: munich_paths.csv
  check_values: true # default
link:
  direction: uplink # default
  snr_db: 0.0
  noise_figure_db: 7.0 # default
  subcarriers: 64 # default
  bandwidth_mhz: 100.0 # default
  beam_squint: true # default
  noise: drawn # default
  receiver: energy # default
timing:
  block_slots: 2800
  blocks: 1 # default
  slot_us: 8.92 # default
  feedback_slots: 0 # default
  csi_rs:
    symbols: 1 # default
    beams: 64 # default
budget:
  overhead: 0.1 # default
motion:
  speed_mps: 0.0 # default
  rotation_deg_per_s: 0.0 # default
blockage:
  rate_per_s: 0.0 # default
  duration_ms: 300.0 # default
  depth_db: 20.0 # default
training: {} # default
users: 1 # default
agents:
- agent: exhaustive
  label: exhaustive # default
- agent: best_sounded
  label: best_sounded # default
  sounding: spread # default
- agent: mf
  label: mf # default
- agent: nmf
  label: nmf # default
- agent: mlp
  label: mlp # default
- agent: sbl
  label: sbl # default
  sounding: likeliest # default
  verify_rounds: 0 # default
  verify_share: 0.4 # default
  smoothing: 0.3 # default
  smoothing_passes: 2 # default
  keep_readings: true # default
  max_paths: 12 # default
  sparse_paths: 2 # default
  sweeps: 1 # default
  threshold_sigmas: 2.5 # default
  max_failures: 2 # default
  reach: 2.5 # default
  zooms: 3 # default
  strength_decay: 0.4 # default
  sparse_errors: [0.1, 0.1, 0.06] # default
  sparse_refit_errors: [0.05, 0.1, 0.06] # default
  rich_errors: [0.2, 0.6, 0.5] # default
  sparse_log_odds: 2.0 # default
  rich_log_odds: -5.0 # default
  checked_readings: 16 # default
  match_db: 2.0 # default
  coded:
    looks: 5 # default
    points_per_bin: 3 # default
    max_paths: 40 # default
    max_cross_terms: 40 # default
    coherence: 0.03 # default
    degrees_of_freedom: 8.0 # default
    candidates: 16 # default
    effort: 4000 # default
    margin_nats: 8.0 # default
    steps: 4 # default
sweep:
  budget.overhead: [0.03, 0.1, 0.3]
