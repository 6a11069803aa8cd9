# Resolved by beamscout. It runs again as it is.
name: blockage
description: Rate, outage and recovery as paths are blocked more and more often.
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
channel: {model: saleh_valenzuela, paths: 3, max_delay_ns: 160.0, rays: 1, spread_deg: 3.0, 
    ray_delay_ns: 20.0}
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
  outage_snr_db: 5.0
timing: {block_slots: 2000, blocks: 100, slot_us: 10.0, feedback_slots: 0}
budget: {overhead: 0.25}
motion: {speed_mps: 0.0, rotation_deg_per_s: 0.0}
blockage: {rate_per_s: 0.0, duration_ms: 200.0, depth_db: 25.0}
users: 1
agents:
- {agent: exhaustive, label: exhaustive}
- {agent: hierarchical, label: hierarchical, ue_sectors: 16, bs_sectors: 8, keep_first: 4, keep: 2, 
    sift: false, rounds: null}
- {agent: tracker, label: tracker, slots: 3, hysteresis_db: 0.6, drop_db: 5.0, realign_blocks: 50, 
    lookout: true}
sweep:
  blockage.rate_per_s: [0.3, 1, 3, 10]
