from itertools import islice

import numpy as np
import pandas as pd

from beamscout.papers.prasanna import COMPARED, TARGET, VARIANTS
from beamscout.papers.prasanna_problem import Case
from beamscout.papers.prasanna_scores import score
from beamscout.papers.prasanna_slides import costs_of, slides_steps


def test_the_target_problem_is_solved():
    table = pd.DataFrame(score(TARGET, COMPARED | VARIANTS, 20)).set_index("estimator")
    informed = table.nmse["informed"]
    for name in "correlated SBL", "ρ learnt", "ρ and λ learnt, pruned":
        assert table.exact_support_blind[name] >= 18 / 20
        assert informed < table.nmse[name] <= 1.4 * informed
        assert table.rho_rms_error[name] <= 0.06
    assert table.cost_rose.max() == 0
    assert table.exact_support["M-SBL"] <= 0.2


def test_an_exponential_rho_is_learnt():
    learnt, _ = score(Case("exponential", 0.6), {"learnt": {"rho": None}}, 10)
    assert learnt["rho_rms_error"] <= 0.06


def test_the_slides_step_can_raise_the_cost_where_ours_cannot():
    case = Case("uniform", 0.9, atoms=6, rows=4, sparsity=3, snapshots=2)
    theirs, ours = [], []
    for problem in map(case.draw, range(40)):
        scales = [scales for scales, _ in islice(slides_steps(case, problem), 20)]
        theirs.append(np.diff(costs_of(case, problem, scales)).max())
        ours.append(np.diff(case.fit(problem, solver="em", max_iterations=20).result.costs))
    assert max(theirs) > 0.01
    assert np.shape(ours) == (40, 20)
    assert np.max(ours) < 0


def test_the_small_version_writes_every_table_and_figure(small_paper):
    out = small_paper("prasanna", "--out", "results/prasanna")
    drawn = {"correlation", "snapshots", "phase_transition", "wrong_rho", "convergence"}
    drawn |= {"learning_rho"}
    assert {file.stem for file in out.glob("figures/*.png")} == drawn
    assert {file.stem for file in out.glob("*.csv")} == drawn | {"target", "speed"}
    speed = pd.read_csv(out / "speed.csv").iloc[0]
    assert speed.fast_final_cost < speed.slides_cost
    assert speed.fast_iterations_to_same_cost < speed.slides_iterations / 10
