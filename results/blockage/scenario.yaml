# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: blockage
description: Rate, outage and recovery as paths are blocked more and more often.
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
  model: saleh_valenzuela
  wavefront: spherical # default
  paths: 3
  max_delay_ns: 160.0 # default
  rays: 1 # default
  spread_deg: 3.0 # default
  ray_delay_ns: 20.0 # default
link:
  direction: uplink # default
  snr_db: -5.0
  noise_figure_db: 7.0 # default
  subcarriers: 64 # default
  bandwidth_mhz: 100.0 # default
  beam_squint: true # default
  noise: drawn # default
  receiver: energy # default
  outage_snr_db: 5.0
timing:
  block_slots: 2000
  blocks: 100
  slot_us: 10.0
  feedback_slots: 0 # default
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
  duration_ms: 200.0
  depth_db: 25.0
training: {} # default
users: 1 # default
agents:
- agent: exhaustive
  label: exhaustive # default
- agent: hierarchical
  label: hierarchical # default
  ue_sectors: 16 # default
  bs_sectors: 8 # default
  keep_first: 4 # default
  keep: 2 # default
  sift: false # default
  rounds: null # default
  overlap: 0.25 # default
- agent: tracker
  label: tracker # default
sweep:
  blockage.rate_per_s: [0.3, 1, 3, 10]
