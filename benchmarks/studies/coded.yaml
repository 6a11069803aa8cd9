# The figures in docs/agents/coded-sounding.md, on the six links of the leaderboard.
# No parameter was tuned on this seed or on these Munich links.
# Munich was traced with Sionna RT, © OpenStreetMap contributors (ODbL).
name: coded
description: The hit rate of sbl with coded sounding against its slots, with no feedback.
seed: 1
trials: 200

agents:
  - {agent: sbl, sounding: coded, vary: {budget.slots: [15, 18, 22, 26]}}

cases:
  reference, 0 dB: {agents.sbl.trials: 500, agents.sbl.vary: {budget.slots: [9, 12, 15]}}
  reference, −10 dB:
    link.snr_db: -10
    agents.sbl.trials: 500
    agents.sbl.vary: {budget.slots: [40, 50, 70]}
  reference, −20 dB:
    link.snr_db: -20
    agents.sbl.trials: 500
    agents.sbl.vary: {budget.slots: [350, 500, 700]}
  clustered, 0 dB:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
    agents.sbl.vary: {budget.slots: [70, 100, 150]}
  Munich, 0 dB: &munich
    channel: {model: paths, file: munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
  Munich, 10° phase errors:
    <<: *munich
    ue.phase_error_deg: 10
    bs.phase_error_deg: 10
