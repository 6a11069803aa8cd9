# docs/model/standards.md gives each value's source, and what this scenario leaves out.
name: nr-fr2
description: 5G NR's FR2 symbol time, beam switching delays and 1 dB reports, on CDL-C at 28 GHz.
seed: 1
trials: 150

ue: {antennas: [2, 4]}
bs: {antennas: [8, 8], rf_chains: 1}   # 64 beams, the most that an SSB burst sweeps
channel: {model: cdl, profile: C, delay_spread_ns: 30}
link:
  snr_db: -5
  carrier_ghz: 28
  bandwidth_mhz: 100
  reading_step_db: 1                   # L1-RSRP's step
timing:
  slot_us: 8.92                        # one OFDM symbol at 120 kHz, with its prefix
  block_slots: 2240                    # 20 ms, the default SSB period
budget: {overhead: 0.25}

# The searches run with the options that did best on another seed.
agents:
  - exhaustive
  - {agent: sector_sweep, ue_sectors: 8, bs_sectors: 8, candidates: 2}
  - sbl
  - chaser
  - agent: hierarchical
    vary:
      ue_sectors, bs_sectors, keep_first, keep, rounds: [[8, 4, 2, 1, 2], [8, 8, 2, 1, 2], [8, 8, 4, 1, 2]]
  - scout

sweep:
  timing.feedback_slots: [14, 48, 336] # the least, middle and most beamSwitchTiming, in symbols
