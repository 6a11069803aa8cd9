name: bm-case2
description: >-
  TR 38.843's BM-Case2. The UE reports all 64 beams every 80 ms, and each answer is used and scored
  80 to 640 ms later.
seed: 1
trials: 120

ue: {antennas: 1}
bs:
  antennas: [4, 8]
  rf_chains: 1
  element: tr38901
  codebook:
    azimuths_deg: [-56.25, -48.75, -41.25, -33.75, -26.25, -18.75, -11.25, -3.75,
                   3.75, 11.25, 18.75, 26.25, 33.75, 41.25, 48.75, 56.25]
    zeniths_deg: [100, 110, 120, 130]
channel: {model: uma}
link:
  direction: downlink
  carrier_ghz: 30
  bandwidth_mhz: 80
  tx_power_dbm: 80    # with `noise: mean`, the readings are as good as exact
  noise: mean
timing: {slot_us: 8.92857, block_slots: 8960, blocks: 20}    # 20 blocks of 80 ms
motion: {speed_mps: 8.333}
budget: {slots: 64}
training: {trials: 12000}    # 600 tracks of 20 sweeps

agents:
  - {agent: exhaustive, label: hold}    # the best beam of the last report
  - predictor

cases:
  UMa at 30 km/h: {}
  UMa at 60 km/h: {motion.speed_mps: 16.667}
  60 km/h with a model of 30: {motion.speed_mps: 16.667, training.speed_mps: 8.333}
  UMi at 30 km/h: {channel.model: umi}
  UMi with a model of UMa: {channel.model: umi, training.channel: uma}

sweep:
  channel.aging_ms, agents.predictor.ahead: [[80, 1], [160, 2], [320, 4], [640, 8]]
