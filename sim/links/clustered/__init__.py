"""Links of some hundreds of rays that share a few dozen delays, as on UMa and UMi."""
