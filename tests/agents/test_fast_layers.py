"""Each layer that we wrote for speed must equal PyTorch's own, and so must its gradients."""

import pytest
import torch

from echt_spitze.networks.policy.batch_last import batch_last, highest
from echt_spitze.networks.policy.network import MASKED_LOGIT
from echt_spitze.networks.policy.sparse import masked_logits, sparse_linear
from echt_spitze.networks.torch_scope import torch_scope


@pytest.fixture(autouse=True)
def repeatable():
    with torch_scope(0):
        yield


def assert_same(ours, theirs, *inputs):
    torch.testing.assert_close(ours, theirs)
    direction = torch.randn(ours.shape)
    gradients = [torch.autograd.grad(each, inputs, direction) for each in (ours, theirs)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("width", [7, 32, 96])
@pytest.mark.parametrize("transposed", [False, True])
def test_the_sparse_layer(width, transposed):
    inputs = (torch.rand(9, 130) < 0.2).to(torch.int8)
    inputs[3], inputs[8] = 0, 1
    weight, bias = torch.randn(130, width).requires_grad_(), torch.randn(width).requires_grad_()
    weight = weight.T.contiguous().T if transposed else weight
    assert_same(sparse_linear(inputs, weight, bias), inputs.float() @ weight + bias, weight, bias)


def test_the_masked_logits():
    layer, hidden = torch.nn.Linear(21, 88), torch.randn(9, 21).requires_grad_()
    legal = torch.rand(9, 88) < 0.1
    dense = torch.where(legal, layer(hidden), MASKED_LOGIT)
    assert_same(masked_logits(layer, hidden, legal), dense, hidden, layer.weight, layer.bias)


def test_the_highest_shares_its_gradient_among_ties():
    values = torch.randint(4, (3, 4, 5, 6)).float().requires_grad_()
    assert_same(highest(values, 0, 2), values.amax((0, 2)), values)


def test_the_batch_goes_last():
    small = torch.randint(256, (5, 3, 4), dtype=torch.uint8)
    assert torch.equal(batch_last(small), small.movedim(0, -1).float())
