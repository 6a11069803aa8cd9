# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: large-arrays
description: What beam squint and the near field cost as an array grows, and what focused beams win back.
trials: 2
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
  rf_chains: 4
channel:
  model: geometric
  wavefront: spherical # default
  bs_position_m: [0.0, 0.0, 0.0] # default
  ue_positions_m: [[17.32, 10.0, 0.0]]
  scatterers_m: [] # default
  scatter_loss_db: 10.0 # default
  line_of_sight: true # default
  oxygen_absorption: true # default
link:
  direction: uplink # default
  snr_db: 0.0
  noise_figure_db: 7.0 # default
  subcarriers: 64 # default
  bandwidth_mhz: 400.0
  carrier_ghz: 60.0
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
cases:
  neither:
    link.beam_squint: false
    channel.wavefront: plane
  squint:
    channel.wavefront: plane
  near field:
    link.beam_squint: false
  both: {}
  both, focused beams:
    bs.codebook.ranges_m: [1000, 80, 40, 27, 20, 16]
sweep:
  bs.antennas: [64, 128, 256, 512, 1024]
