# The figures in docs/agents/scout.md that the leaderboard lacks. No constant was tuned on this seed.
# Munich was traced with Sionna RT, © OpenStreetMap contributors (ODbL).
name: scout-links
description: scout's hits and its stated confidence, on links that the leaderboard leaves out.
seed: 2027
trials: 500

budget: {overhead: 1}

agents:
  - {agent: scout, vary: {confidence: [0.7, 0.94]}}

cases:
  10° phase errors, 0 dB: &errors {ue.phase_error_deg: 10, bs.phase_error_deg: 10}
  10° phase errors, −10 dB: {<<: *errors, link.snr_db: -10}
  three paths, panels: {channel.paths: 3, ue.antennas: [4, 4], bs.antennas: [16, 16]}
  Munich, −10 dB: &munich
    channel: {model: paths, file: ../../scenarios/munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
    link.snr_db: -10
    agents.scout.trials: 200
  Munich, 10° phase errors, −10 dB: {<<: [*munich, *errors]}
  CDL-C, panels:
    channel: {model: cdl, profile: C}
    ue.antennas: [4, 4]
    bs.antennas: [8, 8]
    agents.scout.trials: 200
  CDL-A, 128 × 128:
    channel: {model: cdl, profile: A}
    agents.scout.trials: 20
