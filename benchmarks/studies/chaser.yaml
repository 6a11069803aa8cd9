# The tables on chaser in docs/agents/sparse-search.md. No parameter was tuned on this seed.
name: chaser
description: What each mechanism of chaser is worth, and how it trades slots, hits and rounds.
seed: 2027
trials: 200
budget: {overhead: 1}

agents: [chaser]

cases:
  default: {}
  no sounding of peaks: {agents.chaser.candidate_threshold: 1000, agents.chaser.trials: 50}
  faint anchors like any others: {agents.chaser.faint_sigmas: 0, agents.chaser.trials: 50}
  strong anchors only: {agents.chaser.anchor_sigmas: 4}
  no prior in exploration: {agents.chaser.prior_power: 0}
  no spreading: {agents.chaser.half_width: 0.01}
  no waiting: {agents.chaser.likely: 1}
  one peak a round: {agents.chaser.max_candidates: 1}
  risk 0.4: {agents.chaser.risk: 0.4}
  risk 0.08: {agents.chaser.risk: 0.08}
  a round costs 10: {timing.feedback_slots: 10}
  a round costs 100: {timing.feedback_slots: 100}
  three rounds: {budget.rounds: 3, budget.slots: 200}
  one round: {budget.rounds: 1, budget.slots: 410, agents.chaser.trials: 100}
  no search within clusters:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
    agents.chaser.cluster_range: 0
    agents.chaser.vary: {risk: [0.2, 0.12]}
