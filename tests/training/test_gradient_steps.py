"""PPO's sampling, advantages and loss, and the optimiser SOAP."""

from functools import partial

import numpy as np
import pytest
import torch

from echt_spitze.game.state import STATE
from echt_spitze.networks.policy.network import MASKED_LOGIT
from echt_spitze.networks.torch_scope import torch_scope
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.learners.backends.sampling import sample_actions
from echt_spitze.training.learners.batch import Batch
from echt_spitze.training.learners.rollout import Rollout
from echt_spitze.training.learners.soap import Soap
from echt_spitze.training.runs.loop import Run


def masked(rng, rows):
    legal = rng.random((rows, 88)) < 0.08
    legal[np.arange(rows), rng.integers(88, size=rows)] = True
    return np.where(legal, rng.normal(size=legal.shape), MASKED_LOGIT).astype(np.float32)


def test_actions_are_drawn_by_the_softmax_and_are_always_legal():
    logits = masked(np.random.default_rng(0), 1)
    draws = np.linspace(0, np.nextafter(1, 0), 2000)
    actions, log_probs = sample_actions(logits.repeat(len(draws), axis=0), draws)
    probs = torch.tensor(logits[0]).softmax(0).numpy()
    assert (logits[0, actions] != MASKED_LOGIT).all()
    assert np.bincount(actions, minlength=88) / len(draws) == pytest.approx(probs, abs=1e-3)
    assert log_probs == pytest.approx(np.log(probs[actions]), abs=1e-5)


def learner_with(overrides):
    small = {"env.sheet": "mini", "settings.games": 1}
    return Run(load_config("ppo-plain", small | overrides)).algorithm


def test_ppos_loss_is_the_clipped_objective_with_a_value_loss_and_an_entropy_bonus():
    rng = np.random.default_rng(0)
    logits = torch.tensor(masked(rng, 200), requires_grad=True)
    actions, before = map(torch.tensor, sample_actions(logits.detach().numpy(), rng.random(200)))
    drift, values, advantages, returns = torch.tensor(rng.normal(size=(4, 200))).float()
    before += drift / 4
    learner = learner_with({"settings.entropy": 0.4})
    learner.progress = 0.25
    batch = Batch(None, None, None, (logits, values[:, None]))
    vars(batch).update(
        actions=actions, old_log_probs=before, advantages=advantages, returns=returns
    )
    loss, metrics = learner.loss(batch)

    policy = torch.distributions.Categorical(logits=logits)
    ratio = (policy.log_prob(actions) - before).exp()
    gain = torch.minimum(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
    value_loss, entropy = (values - returns).square().mean(), policy.entropy().mean()
    expected = 0.5 * value_loss - 0.3 * entropy - gain
    ours, theirs = ((each, *torch.autograd.grad(each, logits)) for each in (loss, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-7, rtol=1e-4)
    clipped = ((ratio - 1).abs() > 0.2).float().mean()
    logged = value_loss, entropy, (ratio - 1 - ratio.log()).mean(), clipped
    assert list(metrics.values()) == pytest.approx([each.item() for each in logged], rel=1e-4)
    assert 0.2 < clipped < 0.8


def advantages_of(seats, values, rewards, ends_at, **settings):
    """Return the advantages along one game of two seats, and which steps are trained on."""
    states, steps = np.zeros((len(seats), 1), STATE), np.arange(len(seats))[:, None]
    states["seat"][:, 0] = seats
    values, rewards = (np.array(array, np.float32)[:, None] for array in (values, rewards))
    arrays = {"rewards": rewards, "ended": steps == ends_at, "played": steps >= 0}
    rollout = Rollout(None, {}, states=states, values=values, **arrays)
    learner = learner_with({f"settings.{name}": value for name, value in settings.items()})
    learner.estimate_advantages(rollout)
    assert (rollout.returns == rollout.advantages + values).all()
    return rollout.advantages[:, 0].tolist(), rollout.used[:, 0].tolist()


def test_advantages_follow_each_seats_own_decisions_and_stop_at_the_end_of_a_game():
    rewards = np.zeros((7, 2))
    rewards[2], rewards[4] = (10, -10), (100, -100)
    seats, values = [0, 0, 1, 0, 1, 0, 0], [1, 2, 3, 4, 5, 60, 70]
    advantages, used = advantages_of(seats, values, rewards, ends_at=4, gae_lambda=0.5)
    third, fourth = 100 - 4, -100 - 5
    first = 10 + 4 - 2 + third / 2
    expected = [2 - 1 + first / 2, first, -10 + 5 - 3 + fourth / 2, third, fourth, 70 - 60, 0]
    assert advantages == expected
    assert used == [True] * 6 + [False]


def test_the_discount_counts_only_a_seats_own_decisions():
    rewards = [[0, 0]] * 3 + [[8, 8]]
    advantages, _ = advantages_of([0, 1, 1, 0], [0] * 4, rewards, 3, gae_lambda=1, gamma=0.5)
    assert advantages == [4, 4, 8, 8]


def test_the_gradient_is_clipped_over_all_that_the_optimiser_trains():
    learner, extra = learner_with({}), torch.ones(1, requires_grad=True)
    learner.optimiser.add_param_group({"params": [extra]})
    bias = learner.network.value.bias
    learner.minimise(300 * bias.sum() + 400 * extra.sum())
    assert (bias.grad.item(), extra.grad.item()) == pytest.approx((0.6, 0.8))


def error_after_fitting(optimiser_class):
    """Return the error left in a linear regression with correlated inputs, where Adam is slow."""
    with torch_scope(0):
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
    assert (
        error_after_fitting(partial(Soap, stacks=True))
        < error_after_fitting(torch.optim.Adam) / 1000
    )


def test_soap_treats_a_convolution_as_its_outputs_by_all_its_inputs():
    kernel = torch.zeros(4, 3, 2, 2).to(memory_format=torch.channels_last).requires_grad_()
    matrix, generator = torch.zeros(4, 12, requires_grad=True), torch.Generator().manual_seed(0)
    optimiser = Soap([kernel, matrix], lr=0.1)
    for _ in range(25):
        matrix.grad = torch.randn(4, 12, generator=generator)
        kernel.grad = matrix.grad.reshape(kernel.shape)
        assert optimiser.step(lambda: 7) == 7
    assert matrix.any()
    torch.testing.assert_close(kernel.flatten(1), matrix)


def test_sampling_prefers_the_best_legal_action_even_below_the_mask():
    logits = np.array([[-1e9, -2e10, -1e10]], np.float32)
    actions, log_probs = sample_actions(logits, np.array([0.5]))
    assert (actions.tolist(), log_probs.tolist()) == ([2], [0.0])
