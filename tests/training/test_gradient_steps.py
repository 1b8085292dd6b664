"""PPO's compiled loss, and the optimiser SOAP."""

import numpy as np
import pytest
import torch

from echt_spitze.networks.policy.network import MASKED_LOGIT
from echt_spitze.networks.torch_scope import seeded
from echt_spitze.training.algorithms import ppo_loss
from echt_spitze.training.algorithms.common.soap import Soap


def masked(rng, rows):
    legal = rng.random((rows, 88)) < 0.08
    legal[np.arange(rows), rng.integers(88, size=rows)] = True
    return np.where(legal, rng.normal(size=legal.shape), MASKED_LOGIT).astype(np.float32)


def sampled(logits, draws):
    actions, log_probs = np.empty(len(draws), np.int64), np.empty(len(draws), np.float32)
    ppo_loss.sample_actions(logits, draws, actions, log_probs)
    return actions, log_probs


def test_actions_are_drawn_by_the_softmax_and_are_always_legal():
    logits = masked(np.random.default_rng(0), 1)
    draws = np.linspace(0, np.nextafter(1, 0), 2000)
    actions, log_probs = sampled(logits.repeat(len(draws), axis=0), draws)
    probs = torch.tensor(logits[0]).softmax(0).numpy()
    assert (logits[0, actions] != MASKED_LOGIT).all()
    assert np.bincount(actions, minlength=88) / len(draws) == pytest.approx(probs, abs=1e-3)
    assert log_probs == pytest.approx(np.log(probs[actions]), abs=1e-5)


def test_the_gradients_of_the_loss_are_those_of_autograd():
    rng = np.random.default_rng(0)
    logits, values = masked(rng, 200), rng.normal(size=(200, 2)).astype(np.float32)
    actions, log_probs = sampled(logits, rng.random(200))
    drift, advantages, returns = rng.normal(size=(3, 200)).astype(np.float32)
    batch = ppo_loss.Minibatch(actions, log_probs + drift / 4, advantages, returns)
    ours = np.zeros_like(logits), np.zeros_like(values)
    weights = ppo_loss.Coefficients(clip=0.2, entropy=0.3, value=0.5)
    metrics = ppo_loss.loss_gradients(logits, values, batch, weights, *ours)

    outputs = [torch.tensor(each, requires_grad=True) for each in (logits, values)]
    actions, before, advantages, returns = map(torch.tensor, batch)
    policy = torch.distributions.Categorical(logits=outputs[0])
    ratio = (policy.log_prob(actions) - before).exp()
    gain = torch.minimum(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
    value_loss, entropy = (outputs[1][:, 0] - returns).square().mean(), policy.entropy().mean()
    theirs = torch.autograd.grad(0.5 * value_loss - 0.3 * entropy - gain, outputs)
    torch.testing.assert_close(tuple(map(torch.tensor, ours)), theirs, atol=1e-7, rtol=1e-4)
    clipped = ((ratio - 1).abs() > 0.2).float().mean()
    expected = value_loss, entropy, (ratio - 1 - ratio.log()).mean(), clipped
    assert metrics == pytest.approx([each.item() for each in expected], rel=1e-4)
    assert 0.2 < clipped < 0.8


def error_after_fitting(optimiser_class):
    """A linear regression whose inputs go together, which is where Adam is slow."""
    with seeded(0):
        inputs = torch.randn(256, 1) + 0.1 * torch.randn(256, 12)
        targets, weights = inputs @ torch.randn(2, 12, 5), torch.zeros(2, 12, 5).requires_grad_()
    optimiser = optimiser_class([weights])
    for step in range(500):
        optimiser.param_groups[0]["lr"] = 0.05 * (1 - step / 500)
        optimiser.zero_grad()
        (loss := (inputs @ weights - targets).square().mean()).backward()
        optimiser.step()
    return loss.item()


def test_soap_fits_correlated_inputs_far_better_than_adam():
    assert error_after_fitting(Soap) < error_after_fitting(torch.optim.Adam) / 1000
