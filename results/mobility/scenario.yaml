# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: mobility
description: Rate against the UE's speed and the block's length, as a UE passes the BS.
trials: 10
seed: 1
ue:
  antennas: 16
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
  rf_chains: 4
channel:
  model: geometric
  wavefront: spherical # default
  bs_position_m: [0.0, 0.0, 0.0] # default
  ue_positions_m: [[15.0, -6.0, 0.0]]
  scatterers_m: [[8.0, 9.0, 0.0], [6.0, -12.0, 0.0], [25.0, 4.0, 0.0]]
  scatter_loss_db: 10.0 # default
  line_of_sight: true # default
  oxygen_absorption: true # default
link:
  direction: uplink # default
  snr_db: -5.0
  noise_figure_db: 7.0 # default
  subcarriers: 64 # default
  bandwidth_mhz: 100.0 # default
  beam_squint: true # default
  noise: drawn # default
  receiver: energy # default
timing:
  block_slots: 11200 # default
  blocks: 20
  slot_us: 8.92 # default
  feedback_slots: 10
  csi_rs:
    symbols: 1 # default
    beams: 64 # default
budget:
  overhead: 0.25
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
- agent: hierarchical
  label: hierarchical # default
  ue_sectors: 16 # default
  bs_sectors: 8 # default
  keep_first: 4 # default
  keep: 2 # default
  sift: false # default
  rounds: null # default
  overlap: 0.25 # default
- agent: scout
  label: scout # default
  confidence: null # default
  patience: null # default
  confirm: true # default
  parameters:
    gain_db: -10.0 # default
    gain_deviation_db: 11.0 # default
    rays: 3.0 # default
    ray_tail: 4.0 # default
    pattern_error_deg: [1.0, 11.0] # default
    horizon_slope: 0.35 # default
    max_rays: 12 # default
    model_error: 0.02 # default
    freedom_strong: 10.0 # default
    freedom_weak: 100.0 # default
    noise_sigmas: 3.0 # default
    chains: 128 # default
    states: 4 # default
    moves: 3.5 # default
    least_effective: 0.35 # default
    exact_angles: 4.4 # default
    proposal_power: 4.0 # default
    sparse_rays: 2.6 # default
    map_steps: 12 # default
    smoothing_bins: 0.5 # default
    map_variance: 0.8 # default
    headroom: 2.0 # default
    shortlist: 16 # default
    least_share: 0.25 # default
    unsounded_trust: 0.935 # default
    candidates: 180 # default
    fresh_share: 0.3 # default
    jitter: 0.3 # default
    compared: 96 # default
    kernel_width: 2.0 # default
    restart_share: 0.3 # default
    cosine_overlap: 1.4 # default
    scan_points: 64 # default
    scan_levels: [1, 3] # default
    opening_readings: 28.0 # default
    slots_scale: 2.0 # default
    regret_scale: 0.33 # default
    growth_slots: 32 # default
    free_confidence: 0.94 # default
    patient_readings: 70.0 # default
- agent: tracker
  label: tracker # default
sweep:
  timing.block_slots: [500, 2000, 8000]
  motion.speed_mps: [1, 3, 10, 30]
