"""The predictor, which names the pair that will be best some blocks after its last sweep."""
