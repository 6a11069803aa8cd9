# docs/model/standards.md gives each value's source, and what this scenario leaves out.
name: wigig
description: IEEE 802.11ad's sector sweep timing and quarter-dB reports, on CDL-D at 60 GHz.
seed: 1
trials: 100

ue: {antennas: [4, 8], phase_bits: 2}
bs: {antennas: [4, 8], phase_bits: 2, rf_chains: 1}
channel: {model: cdl, profile: D, delay_spread_ns: 10}
link:
  carrier_ghz: 60.48                   # channel 2
  bandwidth_mhz: 1760                  # the single-carrier symbol rate
  reading_bits: 8                      # the SNR Report field: steps of 0.25 dB
  reading_range_db: [-8, 55.75]
timing:
  slot_us: 15.91                       # an SSW frame and an SBIFS
  feedback_slots: 3                    # an SSW-Feedback frame between two MBIFS: 36.3 µs, rounded up
  block_slots: 6436                    # a beacon interval of 102.4 ms
budget: {overhead: 0.125}

# The searches run with the options that did best on another seed.
agents:
  - exhaustive
  - {agent: sector_sweep, ue_sectors: 16, bs_sectors: 16, candidates: 2}
  - sbl
  - chaser
  - agent: hierarchical
    vary:
      ue_sectors, bs_sectors, keep_first, keep, rounds: [[4, 4, 2, 2, 4], [4, 8, 4, 2, 4], [32, 4, 3, 1, 2]]
  - scout

sweep:
  link.snr_db: [0, -10]
