"""The round search: value each legal action by looking to the end of this round.

It works backward in four stages:

1. `turns` lists every way in which a seat could mark.
2. `turn_values` asks a value function what each way is worth, and keeps the best for each space.
3. `reroll` finds the best that a drafted die can reach, with the common dice kept or re-rolled.
4. `draft` averages those values over the dice that later seats may take.

`choice` runs as much of stages 3 and 4 as the phase needs. Each stage keeps its scratch space on
the stack, so a value function may itself run a search.
"""

from ...game.arrays import Floats, Ints
from ...game.compiled import kernel, local, lowest
from ...game.compiled_sheets import SheetRules
from ...game.rules import legal_actions
from ...game.state import EXTRA, REROLL, States
from ...networks.value import ValueFunction
from .choice import best_action
from .draft import ACTION_VALUES, Rivals
from .reroll import ROUND_VALUES, new_turn_values
from .turn_values import Cache, cached_turn_values, value_turns


@kernel
def search_round(
    sheet_rules: SheetRules,
    value: ValueFunction,
    rivals: Rivals,
    cache: Cache,
    views: States,
    actions: Ints,
    action_values: Floats,
) -> None:
    """Write the best action for each view to `actions`.

    Unless `action_values` is empty, it has the shape (views, 88) and gets each legal action's
    value. The best action gets the mover's own expected value. Any other gets that value less
    its cost: the mover's loss plus the rivals' weighted gain.
    """
    values, found = local(ROUND_VALUES), local(ACTION_VALUES)
    for index in range(len(views)):
        view = views[index]
        rules = sheet_rules[view.sheet]
        if view.phase == EXTRA:
            value_turns(rules, value, view, view.seat, True, new_turn_values(values, view.seat))
        else:
            for seat in range(rules.players):
                if seat == view.seat or (rivals.weight and view.phase <= REROLL):
                    out = new_turn_values(values, seat)
                    cached_turn_values(rules, value, cache, view, seat, out)
        best = actions[index] = best_action(rules, rivals, values, view, found)
        if len(action_values):
            first, bits = legal_actions(rules, view)
            while bits:
                action, bits = first + lowest(bits), bits & (bits - 1)
                loss = found.net[best] - found.net[action]
                action_values[index, action] = found.own[best] - loss
