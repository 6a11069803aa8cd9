# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: coherent
description: Prasanna's correlated SBL on complex samples, beside M-SBL and the energy-only sbl, at 32 × 32.
trials: 200
seed: 1
ue:
  antennas: 32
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
  antennas: 32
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
  model: saleh_valenzuela # default
  wavefront: spherical # default
  paths: 2 # default
  max_delay_ns: 160.0 # default
  rays: 1 # default
  spread_deg: 3.0 # default
  ray_delay_ns: 20.0 # default
link:
  direction: uplink # default
  snr_db: 0.0
  noise_figure_db: 7.0 # default
  subcarriers: 64 # default
  bandwidth_mhz: 100.0 # default
  beam_squint: true # default
  noise: drawn # default
  receiver: complex
timing:
  block_slots: 700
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
- agent: correlated_sbl
  label: correlated_sbl # default
  rho: 0.1 # default
  passes: 4 # default
  max_slots: 512 # default
  oversampling: 2 # default
  searched_taps: 4 # default
  new_atoms: 24 # default
  refined_atoms: 4 # default
  max_atoms: 48 # default
  prune: 0.001 # default
  mismatch: 0.001 # default
  tolerance: 0.001 # default
- agent: correlated_sbl
  label: m-sbl
  rho: 0.0
  passes: 4 # default
  max_slots: 512 # default
  oversampling: 2 # default
  searched_taps: 4 # default
  new_atoms: 24 # default
  refined_atoms: 4 # default
  max_atoms: 48 # default
  prune: 0.001 # default
  mismatch: 0.001 # default
  tolerance: 0.001 # default
sweep:
  budget.slots: [3, 4, 5, 6, 8]
