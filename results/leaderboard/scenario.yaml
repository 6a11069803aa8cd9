# Resolved by beamscout. It runs again as it is.
name: leaderboard
description: Every agent's hit rate against its slots, on the reference, clustered and Munich links.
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
budget: {overhead: 0.1}
motion: {speed_mps: 0.0, rotation_deg_per_s: 0.0}
blockage: {rate_per_s: 0.0, duration_ms: 300.0, depth_db: 20.0}
users: 1
agents:
- {agent: exhaustive, label: exhaustive}
- agent: best_sounded
  label: best_sounded
  sounding: spread
  vary:
    budget.overhead: [0.1, 0.5]
- agent: mf
  label: mf
  sounding: spread
  verify_rounds: 0
  verify_share: 0.4
  smoothing: 0.3
  keep_readings: true
  energies: log
  solver: bcd
  rank: 4
  regularization: null
  step_size: 0.1
  sweeps: 40
  tolerance: 0.001
  vary:
    budget.overhead: [0.1, 0.5]
- agent: nmf
  label: nmf
  sounding: spread
  verify_rounds: 0
  verify_share: 0.4
  smoothing: 0.3
  keep_readings: true
  energies: log
  solver: bcd
  rank: 4
  regularization: null
  step_size: 0.1
  sweeps: 40
  tolerance: 0.001
  vary:
    budget.overhead: [0.1, 0.5]
- agent: mlp
  label: mlp
  sounding: spread
  verify_rounds: 0
  verify_share: 0.4
  smoothing: 0.3
  keep_readings: true
  energies: log
  depth: 2
  width: 32
  batch_size: null
  step_size: 0.03
  steps: 300
  device: cpu
  vary:
    budget.overhead: [0.1]
  trials: 100
- agent: sbl
  label: sbl
  sounding: spread
  verify_rounds: 0
  verify_share: 0.4
  smoothing: 0.3
  keep_readings: true
  max_paths: 12
  sparse_paths: 2
  sweeps: 1
  vary:
    budget.overhead: [0.02, 0.05, 0.1, 0.25, 0.5]
- agent: local_search
  label: local_search
  sounding: spread
  verify_rounds: 5
  verify_share: 0.25
  smoothing: 0.3
  vary:
    budget.overhead: [0.02, 0.05, 0.1, 0.25, 0.5]
- agent: gaussian_process
  label: gaussian_process
  sounding: spread
  verify_rounds: 8
  verify_share: 0.2
  smoothing: 0.0
  vary:
    budget.overhead: [0.02, 0.05, 0.1, 0.25, 0.5]
- agent: bandit
  label: bandit
  explore: 0.75
  reach: 2
  patience: 4
  climbs: 12
  vary:
    budget.overhead: [0.02, 0.05, 0.1, 0.25, 0.5]
- agent: chaser
  label: chaser
  risk: 0.2
  vary:
    budget.overhead: [1]
    risk: [0.55, 0.35, 0.2]
  trials: 400
- agent: compressive
  label: compressive
  paths: 3
  max_slots: 1024
  vary:
    budget.slots: [24, 48, 100, 200, 400]
- agent: correlated_sbl
  label: correlated_sbl
  rho: 0.1
  passes: 4
  max_slots: 512
  vary:
    link.receiver: [complex]
    budget.slots: [6, 12, 32, 128]
  trials: 100
- agent: sector_sweep
  label: sector_sweep
  ue_sectors: null
  bs_sectors: null
  candidates: 2
  vary:
    ue_sectors, bs_sectors, candidates:
    - [8, 4, 1]
    - [8, 4, 2]
    - [32, 8, 4]
    - [32, 16, 6]
    - [128, 4, 2]
  trials: 400
- agent: hierarchical
  label: hierarchical
  ue_sectors: 16
  bs_sectors: 8
  keep_first: 4
  keep: 2
  sift: false
  rounds: null
  vary:
    ue_sectors, bs_sectors, keep_first, keep:
    - [4, 4, 1, 1]
    - [8, 4, 1, 1]
    - [8, 4, 2, 1]
    - [8, 4, 2, 2]
  trials: 3000
- agent: hiepm
  label: hiepm
  confidence: 0.99
  patience: 8
  ue_sectors: 8
  bs_sectors: 4
  model_error: 0.08
  max_slots: 300
  vary:
    ue_sectors, bs_sectors, model_error, confidence:
    - [4, 4, 0.12, 0.9]
    - [8, 4, 0.08, 0.99]
    - [16, 8, 0.08, 0.99]
  trials: 400
- agent: scout
  label: scout
  confidence: 0.94
  patience: null
  vary:
    confidence: [0.7, 0.8, 0.86, 0.94]
  trials: 1000
cases:
  reference, 0 dB: {link.snr_db: 0}
  reference, −10 dB: {link.snr_db: -10, agents.scout.trials: 2000}
  reference, −20 dB:
    link.snr_db: -20
    agents.hierarchical.vary:
      ue_sectors, bs_sectors, keep_first, keep:
      - [32, 4, 16, 2]
      - [32, 4, 20, 2]
      - [16, 8, 20, 2]
      - [16, 12, 16, 2]
    agents.hierarchical.sift: true
    agents.scout.trials: 2000
    agents.hiepm.vary:
      ue_sectors, bs_sectors, confidence, patience:
      - [8, 8, 0.999, 16]
      - [16, 16, 0.999, 16]
      - [32, 16, 0.999, 16]
  clustered, 0 dB:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
    agents.hierarchical.vary:
      ue_sectors, bs_sectors, keep_first, keep:
      - [4, 4, 3, 3]
      - [4, 4, 4, 4]
      - [4, 4, 3, 5]
      - [4, 4, 4, 6]
    agents.chaser.trials: 200
    agents.scout.vary:
      confidence: [0.8, 0.94]
  Munich, 0 dB:
    channel: {model: paths, file: ../../scenarios/munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
    agents.hierarchical.vary:
      ue_sectors, bs_sectors, keep_first, keep:
      - [8, 4, 1, 1]
      - [8, 4, 2, 1]
      - [4, 4, 2, 2]
      - [8, 4, 2, 2]
      - [8, 4, 3, 2]
    agents.hierarchical.trials: 200
    agents.sector_sweep.trials: 200
    agents.hiepm.trials: 200
    agents.chaser.trials: 200
    agents.scout.trials: 200
  Munich, 10° phase errors:
    channel: {model: paths, file: ../../scenarios/munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
    agents.hierarchical.vary:
      ue_sectors, bs_sectors, keep_first, keep:
      - [8, 4, 1, 1]
      - [8, 4, 2, 1]
      - [4, 4, 2, 2]
      - [8, 4, 2, 2]
      - [8, 4, 3, 2]
    agents.hierarchical.trials: 200
    agents.sector_sweep.trials: 200
    agents.hiepm.trials: 200
    agents.chaser.trials: 200
    agents.scout.trials: 200
    ue.phase_error_deg: 10
    bs.phase_error_deg: 10
