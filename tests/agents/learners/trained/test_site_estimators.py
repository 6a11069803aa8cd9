import numpy as np
import pytest
import torch
from scipy.optimize import nnls

from beamscout.agents.learners.trained.classifier import NetworkOptions
from beamscout.agents.learners.trained.dense_network import DenseNetwork
from beamscout.agents.learners.trained.examples import Examples
from beamscout.agents.learners.trained.factorization import SiteFactorization, non_negative_minimum
from beamscout.agents.learners.trained.pair_selection import selected_pairs


def test_mf_reaches_the_error_of_the_truncated_svd():
    rng = np.random.default_rng(0)
    levels = (rng.random((60, 4)) @ rng.random((4, 30)) + 0.1 * rng.random((60, 30))).astype("f")
    coefficients, factors = SiteFactorization(rank=4, tolerance=1e-5).factorise(levels, rng)
    least = np.sum(np.linalg.svd(levels, compute_uv=False)[4:] ** 2)
    assert np.sum((coefficients @ factors - levels) ** 2) == pytest.approx(least, rel=0.01)


def test_nmf_recovers_a_product_of_non_negative_parts():
    rng = np.random.default_rng(0)
    levels = (rng.random((80, 3)) ** 4 @ np.kron(np.eye(3), rng.random(6))).astype("f")
    coefficients, factors = SiteFactorization(True, 3, 300, 0).factorise(levels, rng)
    assert min(coefficients.min(), factors.min()) >= 0
    np.testing.assert_allclose(coefficients @ factors, levels, atol=0.01)


def test_the_non_negative_minimum_agrees_with_scipy():
    rng = np.random.default_rng(0)
    for size in rng.integers(1, 40, 40):
        design, wanted = rng.normal(0.5, 1, (size + 1, size)), rng.normal(size=size + 1)
        found = non_negative_minimum(design.T @ design, design.T @ wanted)
        np.testing.assert_allclose(found, nnls(design, wanted)[0], atol=1e-8)


def test_the_written_out_gradients_agree_with_autograd():
    rng = np.random.default_rng(0)
    network = DenseNetwork(5, (3, 4), NetworkOptions(width=6), rng)
    inputs = torch.tensor(rng.normal(size=(9, 5)).astype("f"), requires_grad=True)
    labels = [torch.tensor(rng.dirichlet(np.ones(beams), 9).astype("f")) for beams in (3, 4)]
    to_inputs = network.backpropagate(inputs.detach(), torch.cat(labels, 1))

    w0, b0, w1, b1, w2, b2 = layers = [layer.clone().requires_grad_() for layer in network.layers]
    logits = (((inputs @ w0 + b0).relu() @ w1 + b1).relu() @ w2 + b2).split([3, 4], 1)
    cost = torch.nn.CrossEntropyLoss(reduction="sum")
    (cost(logits[0], labels[0]) + cost(logits[1], labels[1])).backward()
    for ours, theirs in zip([to_inputs, *network.layer_gradients], [inputs, *layers], strict=True):
        torch.testing.assert_close(ours, theirs.grad)


def test_a_shifted_sweep_keeps_its_label_on_its_strongest_pair():
    rng = np.random.default_rng(0)
    rse = 1 + rng.random((1, 5, 7))
    rse[0, 1, 4] = 1000
    examples = Examples(rse, None)
    links = examples.drawn(200, rng)
    inputs, labels = examples.read(links, np.arange(35), rng), examples.labels(links)
    labelled = labels[:, :5].argmax(axis=1) * 7 + labels[:, 5:].argmax(axis=1)
    moved = labelled != 1 * 7 + 4
    assert len(set(labelled)) > 10
    np.testing.assert_array_equal(inputs[moved].argmax(axis=1), labelled[moved])


def test_selection_finds_a_small_site_in_a_large_matrix_and_repeats_no_pair():
    rng = np.random.default_rng(0)
    levels = 0.1 * rng.random((60, 20, 20), np.float32)
    lit = np.array([[3, 11], [3, 12], [17, 5]])
    levels[np.arange(60), *lit[np.arange(60) % 3].T] = 5
    start = np.array([0, 10]), np.array([[0, 10], [5, 15]])
    ue, bs = selected_pairs(levels, np.arange(60) // 6, *start, rng)
    pairs = set(zip(ue.repeat(2), bs.ravel(), strict=True))
    assert len(pairs) == 4
    assert len(pairs & set(map(tuple, lit))) >= 2
