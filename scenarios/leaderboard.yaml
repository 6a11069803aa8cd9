# Each entry's `vary` draws its curve. The options were tuned on other seeds than this one.
# Munich was traced with Sionna RT, © OpenStreetMap contributors (ODbL).
name: leaderboard
description: Every agent's hit rate against its slots, on the reference, clustered and Munich links.
seed: 1
trials: 200

agents:
  # Codebook pairs, chosen in advance.
  - {agent: exhaustive}
  - {agent: best_sounded, vary: &shares {budget.overhead: [0.1, 0.5]}}
  - {agent: mf, vary: *shares}
  - {agent: nmf, vary: *shares}
  - {agent: mlp, trials: 100, vary: {budget.overhead: [0.1]}}
  - {agent: sbl, vary: &wide {budget.overhead: [0.02, 0.05, 0.1, 0.25, 0.5]}}

  # Codebook pairs, with feedback.
  - {agent: local_search, vary: *wide}
  - {agent: gaussian_process, vary: *wide}
  - {agent: bandit, vary: *wide}
  - {agent: chaser, trials: 400, vary: {budget.overhead: [1], risk: [0.55, 0.35, 0.2]}}

  # Shaped beams, chosen in advance.
  - {agent: compressive, vary: {budget.slots: [24, 48, 100, 200, 400]}}
  - {agent: correlated_sbl, trials: 100, vary: {link.receiver: [complex], budget.slots: [6, 12, 32, 128]}}

  # Shaped beams, with feedback.
  - agent: sector_sweep
    trials: 400
    vary:
      ue_sectors, bs_sectors, candidates: [[8, 4, 1], [8, 4, 2], [32, 8, 4], [32, 16, 6], [128, 4, 2]]
  - agent: hierarchical
    trials: 3000
    vary:
      ue_sectors, bs_sectors, keep_first, keep: [[4, 4, 1, 1], [8, 4, 1, 1], [8, 4, 2, 1], [8, 4, 2, 2]]
  - agent: hiepm
    trials: 400
    vary:
      ue_sectors, bs_sectors, model_error, confidence: [[4, 4, 0.12, 0.9], [8, 4, 0.08, 0.99], [16, 8, 0.08, 0.99]]
  - {agent: scout, trials: 1000, vary: {confidence: [0.7, 0.8, 0.86, 0.94]}}

cases:
  reference, 0 dB: {link.snr_db: 0}
  reference, −10 dB: {link.snr_db: -10, agents.scout.trials: 2000}
  reference, −20 dB:
    link.snr_db: -20
    agents.hierarchical.vary:
      ue_sectors, bs_sectors, keep_first, keep: [[32, 4, 16, 2], [32, 4, 20, 2], [16, 8, 20, 2], [16, 12, 16, 2]]
    agents.hierarchical.sift: true
    agents.scout.trials: 2000
    agents.hiepm.vary:
      ue_sectors, bs_sectors, confidence, patience: [[8, 8, 0.999, 16], [16, 16, 0.999, 16], [32, 16, 0.999, 16]]
  clustered, 0 dB:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
    agents.hierarchical.vary:
      ue_sectors, bs_sectors, keep_first, keep: [[4, 4, 3, 3], [4, 4, 4, 4], [4, 4, 3, 5], [4, 4, 4, 6]]
    agents.chaser.trials: 200
    agents.scout.vary: {confidence: [0.8, 0.94]}
  Munich, 0 dB: &munich
    channel: {model: paths, file: munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
    agents.hierarchical.vary:
      ue_sectors, bs_sectors, keep_first, keep: [[8, 4, 1, 1], [8, 4, 2, 1], [4, 4, 2, 2], [8, 4, 2, 2], [8, 4, 3, 2]]
    agents.hierarchical.trials: 200    # there are 200 links
    agents.sector_sweep.trials: 200
    agents.hiepm.trials: 200
    agents.chaser.trials: 200
    agents.scout.trials: 200
  Munich, 10° phase errors:
    <<: *munich
    ue.phase_error_deg: 10
    bs.phase_error_deg: 10
