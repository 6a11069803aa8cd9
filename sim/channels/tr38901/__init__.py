"""The channels of 3GPP TR 38.901: the clustered delay lines, and the urban cells UMa and UMi."""
