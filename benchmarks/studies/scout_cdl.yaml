# scout's rate on rich channels, in docs/agents/scout.md. Nothing was tuned on this seed.
name: scout-cdl
description: scout against the other searches on the five CDL profiles, as feedback gets dearer.
seed: 2027
trials: 40

budget: {overhead: 1}
channel: {model: cdl}
link: {beam_squint: false}

agents:
  - scout
  - chaser
  - agent: hierarchical
    vary:
      ue_sectors, bs_sectors, keep_first, keep, rounds:
        [[8, 8, 4, 4, 3], [16, 16, 4, 4, 3], [16, 16, 8, 8, 3], [16, 16, 3, 1, 2], [32, 16, 8, 1, 2]]

sweep:
  channel.profile: [A, B, C, D, E]
  timing.feedback_slots: [10, 100, 336]
