import numpy as np
import pandas as pd

from beamscout.formats.tracers import importing


def test_a_path_table_is_written_as_pandas_would_write_it(tmp_path, monkeypatch):
    table = pd.DataFrame(
        {
            "link": [0, 1, 2**62],
            "gain_db": [-np.inf, -1 / 3, 1e-20],
            "ue_range_m": np.array([np.nan, 0.1, 5], np.float32),
            "bs_range_m": pd.array([1 / 7, None, 2], "Float64"),
            "cluster": pd.array([1, None, 2], "Int64"),
            "tx": ['a, "b"', None, "nan"],
            "is direct, or not": [True, False, True],
        }
    )
    monkeypatch.setattr(importing, "ROWS_AT_ONCE", 2)
    importing.write_path_table(table, tmp_path / "paths.csv")
    expected = table.to_csv(index=False, float_format="%.10g", lineterminator="\n")
    assert (tmp_path / "paths.csv").read_text() == expected
