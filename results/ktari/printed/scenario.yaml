# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: ktari-printed
description: Ktari's whole grid, under a reading of the equations that fits the printed tables.
trials: 20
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
  rf_chains: 4
channel:
  model: saleh_valenzuela
  wavefront: plane
  paths: 2
  max_delay_ns: 160.0 # default
  rays: 1 # default
  spread_deg: 3.0 # default
  ray_delay_ns: 20.0 # default
link:
  direction: uplink # default
  snr_db: 0.0 # default
  noise_figure_db: 7.0 # default
  subcarriers: 1
  bandwidth_mhz: 100.0 # default
  beam_squint: false
  noise: mean
  receiver: energy # default
timing:
  block_slots: 716800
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
- agent: mf
  label: mf-bcd
  solver: bcd
  energies: linear
- agent: mf
  label: mf-bgd
  solver: bgd
  energies: linear
- agent: mf
  label: mf-sgd
  solver: sgd
  energies: linear
- agent: nmf
  label: nmf-bcd
  solver: bcd
  energies: linear
- agent: nmf
  label: nmf-bgd
  solver: bgd
  energies: linear
- agent: nmf
  label: nmf-sgd
  solver: sgd
  energies: linear
- agent: mlp
  label: mlp # default
  energies: linear
- agent: best_sounded
  label: best_sounded # default
  sounding: spread # default
sweep:
  ue.antennas, bs.antennas, link.snr_db: [[128, 128, -42.144], [128, 128, -32.144], [128, 128, -22.144], [256, 256, -48.165], [256, 256, -38.165], [256, 256, -28.165], [512, 512, -54.185], [512, 512, -44.185], [512, 512, -34.185], [1024, 1024, -60.206], [1024, 1024, -50.206], [1024, 1024, -40.206]]
  budget.overhead: [0.1, 0.3, 0.5, 0.7]
