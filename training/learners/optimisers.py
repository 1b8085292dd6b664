"""Optimisers that start without `torch._dynamo`, whose import takes as long as PyTorch's own.

PyTorch wraps an optimiser's methods to hide them from `torch.compile`, and each wrapper imports
that module. These classes have the same methods without the wrappers.
"""

from inspect import unwrap

import torch


class Optimiser(torch.optim.Optimizer):
    add_param_group = unwrap(torch.optim.Optimizer.add_param_group)
    zero_grad = unwrap(torch.optim.Optimizer.zero_grad)
    state_dict = unwrap(torch.optim.Optimizer.state_dict)
    load_state_dict = unwrap(torch.optim.Optimizer.load_state_dict)


class Adam(Optimiser, torch.optim.Adam):
    step = torch.no_grad()(unwrap(torch.optim.Adam.step))
