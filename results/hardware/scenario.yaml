# Resolved by beamscout. It runs again as it is.
name: hardware
description: How each agent degrades with coarse phase shifters, element errors and coarse readings.
trials: 100
seed: 1
ue:
  antennas: 32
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
timing: {block_slots: 1400, blocks: 1, slot_us: 8.92, feedback_slots: 0}
budget: {overhead: 0.2}
motion: {speed_mps: 0.0, rotation_deg_per_s: 0.0}
blockage: {rate_per_s: 0.0, duration_ms: 300.0, depth_db: 20.0}
users: 1
agents:
- {agent: exhaustive, label: exhaustive}
- {agent: best_sounded, label: best_sounded, sounding: spread}
- {agent: mf, label: mf, sounding: spread, verify_rounds: 0, verify_share: 0.4, smoothing: 0.3, 
    keep_readings: true, energies: log, solver: bcd, rank: 4, regularization: null, step_size: 0.1, 
    sweeps: 40, tolerance: 0.001}
- {agent: nmf, label: nmf, sounding: spread, verify_rounds: 0, verify_share: 0.4, smoothing: 0.3, 
    keep_readings: true, energies: log, solver: bcd, rank: 4, regularization: null, step_size: 0.1, 
    sweeps: 40, tolerance: 0.001}
- {agent: mlp, label: mlp, sounding: spread, verify_rounds: 0, verify_share: 0.4, smoothing: 0.3, 
    keep_readings: true, energies: log, depth: 2, width: 32, batch_size: null, step_size: 0.03, 
    steps: 300, device: cpu}
- {agent: sbl, label: sbl, sounding: spread, verify_rounds: 0, verify_share: 0.4, smoothing: 0.3, 
    keep_readings: true, max_paths: 12, sparse_paths: 2, sweeps: 1}
- {agent: local_search, label: local_search, sounding: spread, verify_rounds: 5, verify_share: 0.25, 
    smoothing: 0.3}
- {agent: chaser, label: chaser, risk: 0.2}
- {agent: bandit, label: bandit, explore: 0.75, reach: 2, patience: 4, climbs: 12}
- {agent: gaussian_process, label: gaussian_process, sounding: spread, verify_rounds: 8, 
    verify_share: 0.2, smoothing: 0.0}
- {agent: sector_sweep, label: sector_sweep, ue_sectors: null, bs_sectors: null, candidates: 2}
- {agent: compressive, label: compressive, paths: 3, max_slots: 1024}
- {agent: hiepm, label: hiepm, confidence: 0.99, patience: 8, ue_sectors: 8, bs_sectors: 4, 
    model_error: 0.08, max_slots: 300}
- {agent: hierarchical, label: hierarchical, ue_sectors: 16, bs_sectors: 8, keep_first: 4, keep: 2, 
    sift: false, rounds: null}
- {agent: scout, label: scout, confidence: 0.94, patience: null}
cases:
  ideal: {}
  3-bit phases: {ue.phase_bits: 3, bs.phase_bits: 3}
  2-bit phases: {ue.phase_bits: 2, bs.phase_bits: 2}
  20° and 1 dB errors: {ue.phase_error_deg: 20, bs.phase_error_deg: 20, ue.gain_error_db: 1, 
      bs.gain_error_db: 1}
  1 dB readings: {link.reading_step_db: 1}
  3-bit readings:
    link.reading_bits: 3
    link.reading_range_db: [0, 35]
  1-bit readings:
    link.reading_bits: 1
    link.reading_range_db: [0, 20]
