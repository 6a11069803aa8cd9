# Resolved by beamscout, to run again as it is.
# A key marked `default` was left unstated. A key that is absent is worked out on each run.
name: bm-case2
description: TR 38.843's BM-Case2. The UE reports all 64 beams every 80 ms, and each answer is used and scored 80 to 640 ms later.
trials: 120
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
  rf_chains: 1
channel:
  model: uma
link:
  direction: downlink
  tx_power_dbm: 80.0
  noise_figure_db: 7.0 # default
  subcarriers: 64 # default
  bandwidth_mhz: 80.0
  carrier_ghz: 30.0
  beam_squint: true # default
  noise: mean
  receiver: energy # default
timing:
  block_slots: 8960
  blocks: 20
  slot_us: 8.92857
  feedback_slots: 0 # default
  csi_rs:
    symbols: 1 # default
    beams: 64 # default
budget:
  slots: 64
motion:
  speed_mps: 8.333
  rotation_deg_per_s: 0.0 # default
blockage:
  rate_per_s: 0.0 # default
  duration_ms: 300.0 # default
  depth_db: 20.0 # default
training:
  trials: 12000
users: 1 # default
agents:
- agent: exhaustive
  label: hold
- agent: predictor
  label: predictor # default
  model_file: null # default
  ahead: 1 # default
  history: 15 # default
  candidates: 8 # default
  steps: 2000 # default
  passes: 50 # default
  batch_size: 128 # default
  step_size: 0.005 # default
  width: 48 # default
  weight_decay: 2000.0 # default
  forgetting: 0.75 # default
  depth_db: 20.0 # default
  worst_loss_db: 10.0 # default
cases:
  UMa at 30 km/h: {}
  UMa at 60 km/h:
    motion.speed_mps: 16.667
  60 km/h with a model of 30:
    motion.speed_mps: 16.667
    training.speed_mps: 8.333
  UMi at 30 km/h:
    channel.model: umi
  UMi with a model of UMa:
    channel.model: umi
    training.channel: uma
sweep:
  channel.aging_ms, agents.predictor.ahead: [[80, 1], [160, 2], [320, 4], [640, 8]]
