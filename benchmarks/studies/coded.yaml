# The figures in docs/agents/coded-sounding.md, on the six links of the leaderboard.
# Munich was traced with Sionna RT, © OpenStreetMap contributors (ODbL).
name: coded
description: The hit rate of sbl with coded sounding on six links, with no feedback.
seed: 1
trials: 200

agents:
  - {agent: sbl, sounding: coded}

cases:
  reference, 0 dB: {budget.slots: 12, agents.sbl.trials: 600}
  reference, −10 dB: {budget.slots: 50, agents.sbl.trials: 1000, link.snr_db: -10}
  reference, −20 dB: {budget.slots: 700, link.snr_db: -20}
  clustered, 0 dB:
    budget.slots: 100
    agents.sbl.trials: 100
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
  Munich, 0 dB: &munich
    budget.slots: 18
    channel: {model: paths, file: munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
  Munich, 10° phase errors:
    <<: *munich
    budget.slots: 22
    ue.phase_error_deg: 10
    bs.phase_error_deg: 10
