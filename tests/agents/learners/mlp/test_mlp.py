import numpy as np
import pytest
import torch

import beamscout
from beamscout.agents.learners.mlp import MLPLearner
from beamscout.agents.learners.mlp.agent import MLP
from beamscout.agents.learners.mlp.network import Network
from beamscout.core.errors import InputError
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams

PAIRS = np.argwhere(np.ones((6, 5)))
RSE = 1.0 + PAIRS.prod(axis=1)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_training_agrees_with_autograd_and_adam_on_one_hot_inputs(depth):
    rng = np.random.default_rng(depth)
    network = Network((6, 5), MLPLearner(depth=depth, width=8, beta1=0.8, beta2=0.95), rng)
    layers = [layer.clone().requires_grad_() for layer in network.layers]
    one_hot = torch.tensor(np.hstack([np.eye(6)[PAIRS[:, 0]], np.eye(5)[PAIRS[:, 1]]])).float()
    targets = rng.normal(size=30)

    def reference():
        output = one_hot @ layers[0]
        for weights, bias in zip(layers[1::2], layers[2::2], strict=True):
            output = output.relu() @ weights + bias
        return output[:, 0]

    adam = torch.optim.Adam(layers, 0.01, (0.8, 0.95))
    for _ in range(10):
        adam.zero_grad()
        (reference() - torch.tensor(targets)).square().mean().backward()
        adam.step()
    network.descend(network.batches(PAIRS, targets, 30, rng), np.full(10, 0.01))
    assert network.matrix().ravel() == pytest.approx(reference().detach().numpy(), abs=1e-3)


def test_a_fit_depends_on_its_seed_alone_and_leaves_torch_as_it_was():
    def fit(seed):
        return MLPLearner(steps=20).fit(PAIRS, RSE, rng=seed).predict_matrix()

    first = fit(1)
    torch.manual_seed(7)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    assert np.array_equal(fit(1), first)
    assert not np.array_equal(fit(2), first)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_a_gpu_that_is_not_there_is_refused():
    task = Setup().task(Streams(0, 0))
    assert MLP().refusal(task) is None
    assert "set device: cpu" in MLP(device="cuda:99").refusal(task)
    with pytest.raises(InputError, match="device is cuda:99"):
        MLPLearner(device="cuda:99").fit(PAIRS, RSE)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_learns_what_the_cpu_does_and_repeats_itself():
    cpu, gpu, again = (
        MLPLearner(device=device, steps=20).fit(PAIRS, RSE).predict_matrix()
        for device in ("cpu", "cuda", "cuda")
    )
    assert gpu == pytest.approx(cpu, rel=0.02)
    assert np.array_equal(gpu, again)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("sounding", ["selected", "learned"])
def test_a_gpu_trains_as_well_as_the_cpu_and_repeats_itself(sounding):
    def losses(device):
        agent = {"agent": "mlp", "trained": True, "sounding": sounding, "device": device}
        scenario = {
            "trials": 400,
            "ue": {"antennas": 4, "phase_bits": 3},
            "bs": {"antennas": 16, "rf_chains": 2},
            "link": {"snr_db": 10},
            "budget": {"slots": 16},
            "training": {"trials": 1000},
            "agents": [agent | {"steps": 300}],
        }
        return beamscout.run(scenario, workers=1).trials.loss_db

    cpu, gpu, again = map(losses, ["cpu", "cuda", "cuda"])
    assert gpu.equals(again)
    # Two shares of 400 links differ with a deviation of at most 0.035.
    assert (gpu <= 1).mean() == pytest.approx((cpu <= 1).mean(), abs=0.1)
