# Resolved by beamscout. It runs again as it is.
name: wigig
description: IEEE 802.11ad's sector sweep timing and quarter-dB reports, on CDL-D at 60 GHz.
trials: 100
seed: 1
ue:
  antennas: [4, 8]
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_bits: 2
  phase_error_deg: 0.0
  gain_error_db: 0.0
bs:
  antennas: [4, 8]
  codebook: {conjugate: false}
  spacing: 0.5
  bearing_deg: 0.0
  downtilt_deg: 0.0
  element: isotropic
  constant_modulus: true
  phase_bits: 2
  phase_error_deg: 0.0
  gain_error_db: 0.0
  rf_chains: 1
channel: {model: cdl, profile: D, delay_spread_ns: 10.0, random_azimuths: true}
link:
  snr_db: 0.0
  noise_figure_db: 7.0
  path_loss_db: 0.0
  subcarriers: 64
  bandwidth_mhz: 1760.0
  carrier_ghz: 60.48
  noise: drawn
  receiver: energy
  reading_bits: 8
  reading_range_db: [-8.0, 55.75]
  outage_snr_db: 0.0
timing: {block_slots: 6436, blocks: 1, slot_us: 15.91, feedback_slots: 3}
budget: {overhead: 0.125}
motion: {speed_mps: 0.0, rotation_deg_per_s: 0.0}
blockage: {rate_per_s: 0.0, duration_ms: 300.0, depth_db: 20.0}
users: 1
agents:
- {agent: exhaustive, label: exhaustive}
- {agent: sector_sweep, label: sector_sweep, ue_sectors: null, bs_sectors: null, candidates: 2}
- {agent: sbl, label: sbl, sounding: spread, verify_rounds: 0, verify_share: 0.4, smoothing: 0.3, 
    keep_readings: true, max_paths: 12, sparse_paths: 2, sweeps: 1}
- {agent: chaser, label: chaser, risk: 0.2}
- {agent: hierarchical, label: hierarchical, ue_sectors: 16, bs_sectors: 8, keep_first: 4, keep: 2, 
    sift: false, rounds: null}
- {agent: scout, label: scout, confidence: 0.94, patience: null}
sweep:
  link.snr_db: [0, -10]
