# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: bm-case1
description: TR 38.843's BM-Case1. Measure a small Set B of beams, and predict the best of Set A.
trials: 2000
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
  antennas: [4, 8]
  codebook:
    conjugate: false # default
    check_values: true # default
    azimuths_deg: [-56.25, -48.75, -41.25, -33.75, -26.25, -18.75, -11.25, -3.75, 3.75, 11.25, 18.75, 26.25, 33.75, 41.25, 48.75, 56.25]
    zeniths_deg: [100.0, 110.0, 120.0, 130.0]
  spacing: 0.5 # default
  downtilt_deg: 0.0 # default
  slant_deg: 0.0 # default
  orientation: fixed # default
  polarization_slant_deg: 0.0 # default
  self_blockage: none # default
  element: tr38901
  constant_modulus: true # default
  phase_error_deg: 0.0 # default
  gain_error_db: 0.0 # default
  rf_chains: 4 # default
channel:
  model: uma
  distance_m: [35, 115]
link:
  direction: downlink
  tx_power_dbm: 40.0
  noise_figure_db: 10.0
  subcarriers: 64 # default
  bandwidth_mhz: 80.0
  carrier_ghz: 30.0
  beam_squint: true # default
  noise: mean
  receiver: energy # default
  report:
    beams: all
    rounding: none
    step_db: 1.0 # default
    difference_step_db: 2.0 # default
    range_dbm: [-140.0, -44.0] # default
    subcarrier_spacing_khz: 120.0 # default
    error_db: 0.0 # default
    delay_slots: 28
  max_rate: 7.4
timing:
  block_slots: 2240
  blocks: 1 # default
  slot_us: 8.92 # default
  feedback_slots: 28
  ssb:
    period_slots: 2240
    symbols: 4 # default
    beams: 64 # default
  csi_rs:
    symbols: 1 # default
    beams: 64 # default
budget:
  slots: 8
  rounds: 2
motion:
  speed_mps: 0.0 # default
  rotation_deg_per_s: 0.0 # default
blockage:
  rate_per_s: 0.0 # default
  duration_ms: 300.0 # default
  depth_db: 20.0 # default
training:
  channel:
    model: uma
    wavefront: spherical # default
    distance_m: [35.0, 115.0]
    sector_deg: 120.0 # default
    bs_height_m: 25.0 # default
    indoor_share: 0.0 # default
    high_loss_share: 0.0 # default
    aging_ms: 0.0 # default
  trials: 40000
users: 1 # default
agents:
- agent: exhaustive
  label: exhaustive # default
- agent: best_sounded
  label: best-of-set-b
  sounding: even
  vary:
    budget.slots: [4, 8, 16, 32]
- agent: mlp
  label: fixed-set-b
  trained: true
  sounding: even
  vary:
    budget.slots: [4, 8, 16, 32]
- agent: mlp
  label: selected-set-b
  trained: true
  vary:
    budget.slots: [4, 8, 16, 32]
- agent: mlp
  label: wide-beams
  trained: true
  sounding: wide
  vary:
    budget.slots: [4, 8]
- agent: mlp
  label: learned-beams
  trained: true
  sounding: learned
  vary:
    budget.slots: [4, 8]
- agent: mlp
  label: selected-two-rounds
  trained: true
  verify_rounds: 1
- agent: mlp
  label: learned-two-rounds
  trained: true
  sounding: learned
  verify_rounds: 1
- agent: mlp
  label: fixed-trained-on-umi
  trained: true
  sounding: even
  vary:
    training.channel.model: [umi]
    budget.slots: [8, 16]
cases:
  UMa: {}
  UMa, 2 dB error:
    link.report.error_db: 2
    link.report.rounding: differential
  UMi:
    channel.model: umi
