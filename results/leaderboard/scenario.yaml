# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: leaderboard
description: Every agent's hit rate against its slots, on the reference, clustered and Munich links.
trials: 200
seed: 1
ue:
  antennas: 128 # default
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
  antennas: 128 # default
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
  rf_chains: 4 # default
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
  snr_db: 0.0 # default
  noise_figure_db: 7.0 # default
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
  vary:
    budget.overhead: [0.5]
- agent: mf
  label: mf # default
  trials: 100
  vary:
    budget.overhead: [0.5]
- agent: nmf
  label: nmf # default
  trials: 100
  vary:
    budget.overhead: [0.5]
- agent: mlp
  label: mlp # default
  trials: 30
  vary:
    budget.overhead: [0.1]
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
  vary:
    budget.slots: [205, 410]
- agent: local_search
  label: local_search # default
  sounding: spread # default
  verify_rounds: 5 # default
  verify_share: 0.25 # default
  smoothing: 0.3 # default
  smoothing_passes: 2 # default
  root_offset: 0.5 # default
  vary:
    budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 410, 0.25], [3, 205, 0.4], [3, 410, 0.4]]
- agent: gaussian_process
  label: gaussian_process # default
  sounding: spread # default
  verify_rounds: 8 # default
  verify_share: 0.2 # default
  smoothing: 0.0 # default
  smoothing_passes: 2 # default
  max_readings: 96 # default
  strongest: 32 # default
  window: 32 # default
  lengths: [1.5, 3.0, 6.0] # default
  nugget: 0.02 # default
  weakest: 0.1 # default
  vary:
    budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 410, 0.25], [3, 205, 0.4], [3, 410, 0.4]]
  trials: 100
- agent: bandit
  label: bandit # default
  explore: 0.75 # default
  reach: 2 # default
  patience: 4 # default
  climbs: 12 # default
  exclusion: 2 # default
  vary:
    budget.rounds, budget.slots, explore: [[null, 205, 0.75], [null, 410, 0.75], [3, 410, 0.9], [3, 600, 0.9]]
- agent: chaser
  label: chaser # default
  risk: 0.2 # default
  detection_sigmas: 3.0 # default
  gaussian_looks: 4 # default
  first_batch: 0.3 # default
  growth: 0.25 # default
  growth_power: 3.2 # default
  batch_per_feedback: 0.6 # default
  miss_cost: 0.1 # default
  half_width: 0.25 # default
  prior_power: 0.6 # default
  base_coverage: 0.02 # default
  misfit: 0.1 # default
  path_error: 0.2 # default
  interference: 0.06 # default
  anchor_sigmas: 1.7 # default
  faint_sigmas: 4.0 # default
  coarse_detail: 0.5 # default
  reach: 3.0 # default
  prior_log_odds: -1.75 # default
  max_anchors: 60 # default
  max_candidates: 8 # default
  candidate_threshold: 0.025 # default
  likely: 0.15 # default
  cluster_bins: 21 # default
  cluster_range: 20.0 # default
  vary:
    budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.2], [3, 150, 0.25], [1, 410, 0.2]]
- agent: compressive
  label: compressive # default
  paths: 3 # default
  max_slots: 1024 # default
  phase_bits: 2 # default
  points_per_bin: 2 # default
  zooms: 2 # default
  zoom_factor: 4 # default
  vary:
    budget.slots: [24, 48]
- agent: sbl
  label: sbl-coded
  sounding: coded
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
  vary:
    budget.slots: [12, 15]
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
  vary:
    link.receiver: [complex]
    budget.slots: [6]
  trials: 50
- agent: sector_sweep
  label: sector_sweep # default
  ue_sectors: null # default
  bs_sectors: null # default
  candidates: 2 # default
  vary:
    ue_sectors, bs_sectors, candidates: [[8, 4, 1], [8, 4, 2], [32, 8, 4]]
- agent: hierarchical
  label: hierarchical # default
  ue_sectors: 16 # default
  bs_sectors: 8 # default
  keep_first: 4 # default
  keep: 2 # default
  sift: false # default
  rounds: null # default
  overlap: 0.25 # default
  vary:
    rounds, ue_sectors, bs_sectors, keep_first, keep: [[null, 4, 4, 1, 1], [null, 8, 4, 1, 1], [3, 4, 8, 1, 1], [3, 4, 8, 1, 2]]
  trials: 1000
- agent: hiepm
  label: hiepm # default
  confidence: 0.99 # default
  patience: 8 # default
  ue_sectors: 8 # default
  bs_sectors: 4 # default
  model_error: 0.08 # default
  max_slots: 300 # default
  points_per_bin: 3 # default
  vary:
    budget.rounds, budget.slots, ue_sectors, bs_sectors, model_error, confidence: [[null, 410, 4, 4, 0.12, 0.9], [null, 410, 8, 4, 0.08, 0.99], [3, 100, 8, 4, 0.15, 0.8], [1, 1024, 8, 4, 0.08, 0.99]]
- agent: scout
  label: scout # default
  confidence: null # default
  patience: null # default
  confirm: false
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
  vary:
    budget.rounds, budget.slots, confidence: [[null, 410, 0.6], [null, 410, 0.75], [null, 410, 0.94], [3, 8, 0.9999], [3, 10, 0.9999], [1, 12, 0.9999], [1, 15, 0.9999]]
  trials: 400
cases:
  reference, 0 dB:
    link.snr_db: 0
  reference, −10 dB:
    link.snr_db: -10
    agents.sbl.vary:
      budget.slots: [410, 1024]
    agents.local_search.vary:
      budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 600, 0.25], [3, 410, 0.4], [3, 600, 0.4]]
    agents.gaussian_process.vary:
      budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 600, 0.25], [3, 410, 0.4], [3, 600, 0.4]]
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 205, 0.75], [null, 410, 0.75], [3, 1024, 0.9]]
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.2], [3, 300, 0.25]]
    agents.compressive.vary:
      budget.slots: [200, 400]
    agents.sbl-coded.vary:
      budget.slots: [42, 50, 70]
    agents.correlated_sbl.vary:
      link.receiver: [complex]
      budget.slots: [12, 32]
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep: [[null, 8, 4, 1, 1], [null, 8, 4, 2, 1], [null, 8, 4, 2, 2], [3, 4, 8, 1, 1], [3, 4, 8, 1, 2], [3, 8, 8, 2, 1]]
    agents.hiepm.vary:
      budget.rounds, budget.slots, ue_sectors, bs_sectors, model_error, confidence: [[null, 410, 4, 4, 0.12, 0.9], [null, 410, 8, 4, 0.08, 0.99], [3, 100, 8, 8, 0.15, 0.8], [1, 1024, 8, 4, 0.08, 0.99]]
    agents.scout.vary:
      budget.rounds, budget.slots, confidence: [[null, 410, 0.7], [null, 410, 0.8], [null, 410, 0.94], [3, 15, 0.9999], [3, 18, 0.9999], [3, 21, 0.9999], [1, 42, 0.9999], [1, 50, 0.9999]]
  reference, −20 dB:
    link.snr_db: -20
    agents.sbl.vary:
      budget.slots: [2048, 2560]
    agents.local_search.vary:
      budget.rounds, budget.slots, verify_share: [[null, 1024, 0.25], [null, 1400, 0.25], [3, 1400, 0.4]]
    agents.gaussian_process.vary:
      budget.rounds, budget.slots, verify_share: [[null, 1024, 0.25], [null, 1400, 0.25], [3, 1400, 0.4]]
    agents.bandit.trials: 100
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 1024, 0.75], [null, 1400, 0.75], [3, 2048, 0.9]]
    agents.chaser.trials: 100
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.2], [3, 900, 0.25]]
    agents.compressive.trials: 50
    agents.compressive.vary:
      budget.slots: [400]
    agents.sbl-coded.vary:
      budget.slots: [500, 700]
    agents.correlated_sbl.vary:
      link.receiver: [complex]
      budget.slots: [192]
    agents.sector_sweep.vary:
      ue_sectors, bs_sectors, candidates: [[32, 8, 4], [32, 16, 6], [128, 4, 2]]
    agents.hierarchical.sift: true
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep: [[null, 32, 4, 16, 2], [null, 32, 4, 20, 2], [null, 16, 8, 20, 2], [3, 16, 8, 16, 2], [3, 16, 8, 24, 2]]
    agents.hiepm.vary:
      ue_sectors, bs_sectors, confidence, patience: [[32, 16, 0.999, 16]]
    agents.scout.trials: 500
    agents.scout.vary:
      budget.rounds, budget.slots, confidence: [[null, 410, 0.86], [null, 410, 0.94], [3, 72, 0.9999], [3, 120, 0.9999], [1, 700, 0.9999]]
  clustered, 0 dB:
    channel:
      model: saleh_valenzuela
      paths: 3
      rays: 10
      spread_deg: 3
    agents.sbl.vary:
      budget.overhead: [0.5]
    agents.local_search.vary:
      budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 600, 0.25], [3, 410, 0.4], [3, 600, 0.4]]
    agents.gaussian_process.vary:
      budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 600, 0.25], [3, 410, 0.4], [3, 600, 0.4]]
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 1024, 0.75], [3, 1024, 0.9]]
    agents.chaser.trials: 100
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.15], [3, 300, 0.15]]
    agents.compressive.trials: 100
    agents.compressive.vary:
      budget.slots: [400]
    agents.sbl-coded.trials: 100
    agents.sbl-coded.vary:
      budget.slots: [70, 100]
    agents.correlated_sbl.vary:
      link.receiver: [complex]
      budget.slots: [12, 32]
    agents.sector_sweep.vary:
      ue_sectors, bs_sectors, candidates: [[8, 4, 2], [32, 8, 4], [32, 16, 6]]
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep: [[null, 4, 4, 3, 3], [null, 4, 4, 4, 4], [null, 4, 4, 3, 5], [3, 8, 8, 3, 3], [3, 8, 8, 3, 5]]
    agents.hiepm.trials: 100
    agents.hiepm.vary:
      ue_sectors, bs_sectors, confidence: [[16, 8, 0.99]]
    agents.scout.trials: 300
    agents.scout.vary:
      budget.rounds, budget.slots, confidence: [[null, 410, 0.85], [null, 410, 0.94], [3, 48, 0.9999], [3, 63, 0.9999], [1, 100, 0.9999]]
  Munich, 0 dB:
    channel:
      model: paths
      file: munich_paths.csv
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
    agents.sbl.vary:
      budget.slots: [103, 256]
    agents.local_search.vary:
      budget.rounds, budget.slots, verify_share: [[null, 52, 0.25], [null, 103, 0.25], [3, 103, 0.4], [3, 150, 0.4]]
    agents.gaussian_process.vary:
      budget.rounds, budget.slots, verify_share: [[null, 52, 0.2], [null, 103, 0.2], [3, 52, 0.4], [3, 103, 0.4]]
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 103, 0.75], [null, 256, 0.75], [3, 256, 0.6]]
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 1024, 0.5], [3, 50, 0.25]]
    agents.compressive.vary:
      budget.slots: [24, 48, 100]
    agents.sbl-coded.vary:
      budget.slots: [18, 22, 26]
    agents.correlated_sbl.vary:
      link.receiver: [complex]
      budget.slots: [6, 12]
    agents.hierarchical.trials: 200
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep: [[null, 8, 4, 1, 1], [null, 8, 4, 2, 1], [3, 8, 4, 1, 1], [3, 8, 4, 2, 1], [3, 8, 4, 2, 2]]
    agents.hiepm.vary:
      budget.rounds, budget.slots, ue_sectors, bs_sectors, model_error, confidence: [[null, 103, 4, 4, 0.12, 0.9], [null, 103, 8, 4, 0.08, 0.99], [null, 103, 16, 8, 0.08, 0.99], [3, 100, 16, 8, 0.15, 0.97]]
    agents.scout.trials: 200
    agents.scout.vary:
      budget.rounds, budget.slots, confidence: [[null, 103, 0.8], [null, 103, 0.94], [3, 9, 0.9999], [3, 15, 0.9999], [1, 18, 0.9999], [1, 22, 0.9999]]
  Munich, 10° phase errors:
    channel:
      model: paths
      file: munich_paths.csv
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
    agents.sbl.vary:
      budget.slots: [103, 256]
    agents.local_search.vary:
      budget.rounds, budget.slots, verify_share: [[null, 52, 0.25], [null, 103, 0.25], [3, 103, 0.4], [3, 150, 0.4]]
    agents.gaussian_process.vary:
      budget.rounds, budget.slots, verify_share: [[null, 52, 0.2], [null, 103, 0.2], [3, 52, 0.4], [3, 103, 0.4]]
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 103, 0.75], [null, 256, 0.75], [3, 256, 0.6]]
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 1024, 0.5], [3, 50, 0.25]]
    agents.compressive.vary:
      budget.slots: [24, 48, 100]
    agents.sbl-coded.vary:
      budget.slots: [18, 22, 26]
    agents.correlated_sbl.vary:
      link.receiver: [complex]
      budget.slots: [6, 12]
    agents.hierarchical.trials: 200
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep: [[null, 8, 4, 1, 1], [null, 8, 4, 2, 1], [3, 8, 4, 1, 1], [3, 8, 4, 2, 1], [3, 8, 4, 2, 2]]
    agents.hiepm.vary:
      budget.rounds, budget.slots, ue_sectors, bs_sectors, model_error, confidence: [[null, 103, 4, 4, 0.12, 0.9], [null, 103, 8, 4, 0.08, 0.99], [null, 103, 16, 8, 0.08, 0.99], [3, 100, 16, 8, 0.15, 0.97]]
    agents.scout.trials: 200
    agents.scout.vary:
      budget.rounds, budget.slots, confidence: [[null, 103, 0.8], [null, 103, 0.94], [3, 9, 0.9999], [3, 15, 0.9999], [1, 18, 0.9999], [1, 22, 0.9999]]
    ue.phase_error_deg: 10
    bs.phase_error_deg: 10
