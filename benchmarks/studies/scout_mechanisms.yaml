# What each of scout's mechanisms is worth, in docs/agents/scout.md. Nothing was tuned on this seed.
# Munich was traced with Sionna RT, © OpenStreetMap contributors (ODbL).
name: scout-mechanisms
description: scout with one mechanism removed at a time.
seed: 2027
trials: 80

budget: {overhead: 1}

agents:
  - &scout {agent: scout, label: all, confidence: 0.8}
  - {<<: *scout, label: unconfirmed, confirm: false}
  - {<<: *scout, label: no beam search, parameters: {candidates: 4}}
  - {<<: *scout, label: no scan map, parameters: {scan_points: 4}}
  - {<<: *scout, label: no array errors, parameters: {pattern_error_deg: [0.01, 0.01]}}
  - {<<: *scout, label: no power map, parameters: {sparse_rays: 100}}
  - {<<: *scout, label: no rays, parameters: {sparse_rays: 0}}
  - {<<: *scout, label: few particles, parameters: {chains: 32}}

cases:
  reference, −10 dB: {link.snr_db: -10}
  Munich, 10° phase errors:
    channel: {model: paths, file: munich_paths.csv}
    ue: {antennas: [4, 4], phase_error_deg: 10}
    bs: {antennas: [16, 16], phase_error_deg: 10}
  clustered, 0 dB:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
