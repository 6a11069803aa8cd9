# docs/results/bm-case1.md says which values a source confirms, and how to use your own.
name: bm-case1
description: TR 38.843's BM-Case1. Measure a small Set B of beams, and predict the best of Set A.
seed: 1
trials: 2000

ue: {antennas: 1}
bs:
  antennas: [4, 8]
  element: tr38901
  codebook:                        # Set A: beam 16·row + column, with a row for each zenith
    zeniths_deg: [100, 110, 120, 130]
    azimuths_deg: [-56.25, -48.75, -41.25, -33.75, -26.25, -18.75, -11.25, -3.75,
                   3.75, 11.25, 18.75, 26.25, 33.75, 41.25, 48.75, 56.25]
channel: &uma {model: uma, distance_m: [35, 115]}
link:
  direction: downlink
  carrier_ghz: 30
  bandwidth_mhz: 80
  tx_power_dbm: 40
  noise_figure_db: 10
  noise: mean
  max_rate: 7.4                    # 256-QAM at a code rate of 948/1024
  report: {beams: all, rounding: none, delay_slots: 28}
timing:
  block_slots: 2240                # 20 ms of symbols at 120 kHz
  ssb: {period_slots: 2240}        # Set B goes in the SSB burst, and a second round on CSI-RS
  feedback_slots: 28
budget: {slots: 8, rounds: 2}
training: {channel: *uma, trials: 40000}

agents:
  - exhaustive
  - agent: best_sounded
    label: best-of-set-b
    sounding: &set_b even          # or a list of your own beams, such as [1, 5, 9, 13]
    vary: &sizes {budget.slots: [4, 8, 16, 32]}
  - {agent: mlp, label: fixed-set-b, trained: true, sounding: *set_b, vary: *sizes}
  - {agent: mlp, label: selected-set-b, trained: true, vary: *sizes}
  - {agent: mlp, label: wide-beams, trained: true, sounding: wide, vary: &few {budget.slots: [4, 8]}}
  - {agent: mlp, label: learned-beams, trained: true, sounding: learned, vary: *few}
  - {agent: mlp, label: selected-two-rounds, trained: true, verify_rounds: 1}
  - {agent: mlp, label: learned-two-rounds, trained: true, sounding: learned, verify_rounds: 1}
  - agent: mlp
    label: fixed-trained-on-umi
    trained: true
    sounding: *set_b
    vary: {training.channel.model: [umi], budget.slots: [8, 16]}

cases:
  UMa: {}
  UMa, 2 dB error: {link.report.error_db: 2, link.report.rounding: differential}
  UMi: {channel.model: umi}        # played by the models of the first case
