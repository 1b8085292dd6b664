"""Play solo `mini` with a small language model, which picks the likeliest legal move.

    pip install "transformers>=5.27"
    python examples/language_model.py [GAMES] [MODEL]

Prints the model's regret: the points per game that it gives away against perfect play. The first
run downloads the model from Hugging Face.
"""

import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from echt_spitze.agents import TextAgent
from echt_spitze.evaluation import evaluate


class LikeliestMove:
    """A function from a prompt to the likeliest reply that names a legal move."""

    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.cache, self.cached_tokens = DynamicCache(), []

    def __call__(self, prompt):
        moves = prompt.partition("LEGAL MOVES\n")[2].partition("\n\n")[0].splitlines()
        chat = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
        )
        start = self.encode(chat + "Answer:")
        endings = {move: self.encode(f" {move}{self.tokenizer.eos_token}") for move in moves}
        return "Answer: " + max(moves, key=lambda move: self.log_probability(start, endings[move]))

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    @torch.inference_mode()
    def log_probability(self, start, ending):
        """Return the log-probability that the tokens `ending` follow the tokens `start`.

        The model reads only the tokens that differ from the previous call's. All moves share their
        prompt, and all prompts on one sheet begin with the same rules.
        """
        tokens, shared = start + ending[:-1], 0
        while shared < min(len(start) - 1, len(self.cached_tokens)):
            if tokens[shared] != self.cached_tokens[shared]:
                break
            shared += 1
        self.cache.crop(shared - len(self.cached_tokens))
        self.cached_tokens = tokens
        logits = self.model(
            torch.tensor([tokens[shared:]]), cache=self.cache, logits_to_keep=len(ending)
        ).logits[0]
        assert self.cache.get_seq_length() == len(tokens), "this needs a newer transformers"
        return logits.log_softmax(-1)[range(len(ending)), ending].sum().item()


if __name__ == "__main__":
    games = int(sys.argv[1]) if len(sys.argv) > 1 else 6
    name = sys.argv[2] if len(sys.argv) > 2 else "HuggingFaceTB/SmolLM2-135M-Instruct"
    for agent in (TextAgent(LikeliestMove(name), name=name), "random", "greedy"):
        result = evaluate(agent, sheet="mini", players=1, games=games)
        regret, low, high = result.perfect_play.given_away
        interval = f" ({low:.1f} to {high:.1f})" if games > 1 else ""
        print(f"{result.agent}: score {result.score.mean:.1f}, regret {regret:.1f}{interval}")
