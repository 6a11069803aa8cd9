# scout's calibration, in docs/agents/scout.md. Nothing was tuned on this seed.
name: scout-links
description: scout's hits and its stated confidence, on links that its model leaves out in part.
seed: 2027
trials: 100

budget: {overhead: 1}

agents:
  - {agent: scout, vary: {confidence: [0.7, 0.94]}}

cases:
  reference: {}
  10° phase errors: {ue.phase_error_deg: 10, bs.phase_error_deg: 10}
  clustered:
    channel: {model: saleh_valenzuela, paths: 3, rays: 10, spread_deg: 3}
    agents.scout.trials: 500
  squint:
    ue.antennas: 16
    bs.antennas: 256
    link: {snr_db: -5, carrier_ghz: 60, bandwidth_mhz: 2000}
  near field, 6 m: &near
    channel: {model: geometric, ue_positions_m: [[5.5, 2.4, 0]], scatterers_m: [[9, -7, 0]]}
    ue.antennas: 16
    bs.antennas: 256
    link: {snr_db: -5, carrier_ghz: 28}
    agents.scout.trials: 20
  near field, 11 m:
    <<: *near
    channel: {model: geometric, ue_positions_m: [[10, -4.3, 0]], scatterers_m: [[5, 6, 0]]}
  near field, 19 m:
    <<: *near
    channel: {model: geometric, ue_positions_m: [[18, 6.7, 0]], scatterers_m: [[8, -3, 0]]}
