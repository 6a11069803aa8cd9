# Each entry's `vary` draws its curve, and each case gives it the points that lie around its Ω90.
# A `budget.rounds` of null is any number. The options were tuned on other seeds than this one.
# Munich was traced with Sionna RT, © OpenStreetMap contributors (ODbL).
name: leaderboard
description: Every agent's hit rate against its slots, on the reference, clustered and Munich links.
seed: 1
trials: 200

agents:
  # Codebook pairs, chosen in advance.
  - {agent: exhaustive}
  - {agent: best_sounded, vary: &half {budget.overhead: [0.5]}}
  - {agent: mf, trials: 100, vary: *half}
  - {agent: nmf, trials: 100, vary: *half}
  - {agent: mlp, trials: 30, vary: {budget.overhead: [0.1]}}
  - {agent: sbl, vary: {budget.slots: [205, 410]}}

  # Codebook pairs, with feedback.
  - agent: local_search
    vary: &verified
      budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 410, 0.25], [3, 205, 0.4], [3, 410, 0.4]]
  - {agent: gaussian_process, trials: 100, vary: *verified}
  - agent: bandit
    vary:
      budget.rounds, budget.slots, explore: [[null, 205, 0.75], [null, 410, 0.75], [3, 410, 0.9], [3, 600, 0.9]]
  - agent: chaser
    vary:
      budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.2], [3, 150, 0.25], [1, 410, 0.2]]

  # Shaped beams, chosen in advance.
  - {agent: compressive, vary: {budget.slots: [24, 48]}}
  - {agent: sbl, label: sbl-coded, sounding: coded, vary: {budget.slots: [12, 15]}}
  - {agent: correlated_sbl, trials: 50, vary: {link.receiver: [complex], budget.slots: [6]}}

  # Shaped beams, with feedback.
  - agent: sector_sweep
    vary:
      ue_sectors, bs_sectors, candidates: [[8, 4, 1], [8, 4, 2], [32, 8, 4]]
  - agent: hierarchical
    trials: 1000
    vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep:
        [[null, 4, 4, 1, 1], [null, 8, 4, 1, 1], [3, 4, 8, 1, 1], [3, 4, 8, 1, 2]]
  - agent: hiepm
    vary:
      budget.rounds, budget.slots, ue_sectors, bs_sectors, model_error, confidence:
        [[null, 410, 4, 4, 0.12, 0.9], [null, 410, 8, 4, 0.08, 0.99], [3, 100, 8, 4, 0.15, 0.8], [1, 1024, 8, 4, 0.08, 0.99]]
  - agent: scout
    trials: 400
    confirm: false
    vary:
      budget.rounds, budget.slots, confidence:
        [[null, 410, 0.6], [null, 410, 0.75], [null, 410, 0.94], [3, 8, 0.9999], [3, 10, 0.9999], [1, 12, 0.9999], [1, 15, 0.9999]]

cases:
  reference, 0 dB: {link.snr_db: 0}

  reference, −10 dB:
    link.snr_db: -10
    agents.sbl.vary: {budget.slots: [410, 1024]}
    agents.local_search.vary: &verified_weak
      budget.rounds, budget.slots, verify_share: [[null, 205, 0.25], [null, 600, 0.25], [3, 410, 0.4], [3, 600, 0.4]]
    agents.gaussian_process.vary: *verified_weak
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 205, 0.75], [null, 410, 0.75], [3, 1024, 0.9]]
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.2], [3, 300, 0.25]]
    agents.compressive.vary: {budget.slots: [200, 400]}
    agents.sbl-coded.vary: {budget.slots: [42, 50, 70]}
    agents.correlated_sbl.vary: {link.receiver: [complex], budget.slots: [12, 32]}
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep:
        [[null, 8, 4, 1, 1], [null, 8, 4, 2, 1], [null, 8, 4, 2, 2], [3, 4, 8, 1, 1], [3, 4, 8, 1, 2], [3, 8, 8, 2, 1]]
    agents.hiepm.vary:
      budget.rounds, budget.slots, ue_sectors, bs_sectors, model_error, confidence:
        [[null, 410, 4, 4, 0.12, 0.9], [null, 410, 8, 4, 0.08, 0.99], [3, 100, 8, 8, 0.15, 0.8], [1, 1024, 8, 4, 0.08, 0.99]]
    agents.scout.vary:
      budget.rounds, budget.slots, confidence:
        [[null, 410, 0.7], [null, 410, 0.8], [null, 410, 0.94], [3, 15, 0.9999], [3, 18, 0.9999], [3, 21, 0.9999], [1, 42, 0.9999], [1, 50, 0.9999]]

  reference, −20 dB:
    link.snr_db: -20
    agents.sbl.vary: {budget.slots: [2048, 2560]}
    agents.local_search.vary: &verified_weakest
      budget.rounds, budget.slots, verify_share: [[null, 1024, 0.25], [null, 1400, 0.25], [3, 1400, 0.4]]
    agents.gaussian_process.vary: *verified_weakest
    agents.bandit.trials: 100
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 1024, 0.75], [null, 1400, 0.75], [3, 2048, 0.9]]
    agents.chaser.trials: 100
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.2], [3, 900, 0.25]]
    agents.compressive.trials: 50
    agents.compressive.vary: {budget.slots: [400]}
    agents.sbl-coded.vary: {budget.slots: [500, 700]}
    agents.correlated_sbl.vary: {link.receiver: [complex], budget.slots: [192]}
    agents.sector_sweep.vary:
      ue_sectors, bs_sectors, candidates: [[32, 8, 4], [32, 16, 6], [128, 4, 2]]
    agents.hierarchical.sift: true
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep:
        [[null, 32, 4, 16, 2], [null, 32, 4, 20, 2], [null, 16, 8, 20, 2], [3, 16, 8, 16, 2], [3, 16, 8, 24, 2]]
    agents.hiepm.vary:
      ue_sectors, bs_sectors, confidence, patience: [[32, 16, 0.999, 16]]
    agents.scout.trials: 500
    agents.scout.vary:
      budget.rounds, budget.slots, confidence:
        [[null, 410, 0.86], [null, 410, 0.94], [3, 72, 0.9999], [3, 120, 0.9999], [1, 700, 0.9999]]

  clustered, 0 dB:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
    agents.sbl.vary: *half
    agents.local_search.vary: *verified_weak
    agents.gaussian_process.vary: *verified_weak
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 1024, 0.75], [3, 1024, 0.9]]
    agents.chaser.trials: 100
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 4096, 0.35], [null, 4096, 0.15], [3, 300, 0.15]]
    agents.compressive.trials: 100
    agents.compressive.vary: {budget.slots: [400]}
    agents.sbl-coded.trials: 100
    agents.sbl-coded.vary: {budget.slots: [70, 100]}
    agents.correlated_sbl.vary: {link.receiver: [complex], budget.slots: [12, 32]}
    agents.sector_sweep.vary:
      ue_sectors, bs_sectors, candidates: [[8, 4, 2], [32, 8, 4], [32, 16, 6]]
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep:
        [[null, 4, 4, 3, 3], [null, 4, 4, 4, 4], [null, 4, 4, 3, 5], [3, 8, 8, 3, 3], [3, 8, 8, 3, 5]]
    agents.hiepm.trials: 100
    agents.hiepm.vary:
      ue_sectors, bs_sectors, confidence: [[16, 8, 0.99]]
    agents.scout.trials: 300
    agents.scout.vary:
      budget.rounds, budget.slots, confidence:
        [[null, 410, 0.85], [null, 410, 0.94], [3, 48, 0.9999], [3, 63, 0.9999], [1, 100, 0.9999]]

  Munich, 0 dB: &munich
    channel: {model: paths, file: munich_paths.csv}
    ue.antennas: [4, 4]
    bs.antennas: [16, 16]
    agents.sbl.vary: {budget.slots: [103, 256]}
    agents.local_search.vary:
      budget.rounds, budget.slots, verify_share: [[null, 52, 0.25], [null, 103, 0.25], [3, 103, 0.4], [3, 150, 0.4]]
    agents.gaussian_process.vary:
      budget.rounds, budget.slots, verify_share: [[null, 52, 0.2], [null, 103, 0.2], [3, 52, 0.4], [3, 103, 0.4]]
    agents.bandit.vary:
      budget.rounds, budget.slots, explore: [[null, 103, 0.75], [null, 256, 0.75], [3, 256, 0.6]]
    agents.chaser.vary:
      budget.rounds, budget.slots, risk: [[null, 1024, 0.5], [3, 50, 0.25]]
    agents.compressive.vary: {budget.slots: [24, 48, 100]}
    agents.sbl-coded.vary: {budget.slots: [18, 22, 26]}
    agents.correlated_sbl.vary: {link.receiver: [complex], budget.slots: [6, 12]}
    agents.hierarchical.trials: 200    # there are 200 links
    agents.hierarchical.vary:
      rounds, ue_sectors, bs_sectors, keep_first, keep:
        [[null, 8, 4, 1, 1], [null, 8, 4, 2, 1], [3, 8, 4, 1, 1], [3, 8, 4, 2, 1], [3, 8, 4, 2, 2]]
    agents.hiepm.vary:
      budget.rounds, budget.slots, ue_sectors, bs_sectors, model_error, confidence:
        [[null, 103, 4, 4, 0.12, 0.9], [null, 103, 8, 4, 0.08, 0.99], [null, 103, 16, 8, 0.08, 0.99], [3, 100, 16, 8, 0.15, 0.97]]
    agents.scout.trials: 200
    agents.scout.vary:
      budget.rounds, budget.slots, confidence:
        [[null, 103, 0.8], [null, 103, 0.94], [3, 9, 0.9999], [3, 15, 0.9999], [1, 18, 0.9999], [1, 22, 0.9999]]

  Munich, 10° phase errors:
    <<: *munich
    ue.phase_error_deg: 10
    bs.phase_error_deg: 10
