"""Tuning beside gepa, on the same simulated bots, with the same rewriter and the same budget.

python benchmarks/tuning.py

The rewriter is scripted, so this compares how the two choose what to try and what to believe. It
says nothing of whose request gets better texts from a real model.
"""

import contextlib
import io

import click
import gepa
import numpy as np
from error_rate_cases.tuning import BUDGET, FADING, NULL, PHRASE, SIGNS, Bot, Simulation

from inspect_persona._tuning.algorithm import as_wanted
from inspect_persona._tuning.candidates import ORIGINAL, Candidate

BOTS = {
    "Nothing helps": NULL,
    "A phrase adds 0.9 to one trait": PHRASE,
    "A phrase adds 0.45 to one trait": Bot(helps=(0.45, 0)),
    "A reminder stops fading": FADING,
    "Padding sways the judge": Bot(pads=1.8),
}
# gepa tests each candidate that it accepts on all of these.
VALIDATION = 10


def candidate_of(parts):
    return Candidate(**{**parts, "remind": int(parts["remind"] or 0) or None})


class Adapter:
    """Gives gepa the same four remedies, and the same rewriter."""

    def __init__(self, world):
        self.world = world

    def evaluate(self, batch, candidate, capture_traces=False):
        rated = [self.world.rate(candidate_of(candidate), number) for number in batch]
        scores = [float(np.nan_to_num(as_wanted(r.ratings, SIGNS), nan=1).mean()) for r in rated]
        return gepa.EvaluationBatch(rated, scores, rated if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {name: [{"scores": eval_batch.scores}] for name in components_to_update}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        # Ours asks for four rewrites to each other remedy, and so does this.
        name = self.world.random.choice(["rewrite"] * 4 + ["examples", "note", "remind"])
        if name == "remind":
            return {"remind": "" if candidate["remind"] else "3"}
        return {str(name): self.world.text(candidate[name])}


def with_gepa(world, budget, conversations):
    """Its best candidate, and that one's lead over the original on its validation set."""
    dearest = (6 + VALIDATION) * world.calls + 1
    with contextlib.redirect_stdout(io.StringIO()):
        result = gepa.optimize(
            dict.fromkeys(vars(ORIGINAL), ""),
            trainset=list(range(VALIDATION, conversations)),
            valset=list(range(VALIDATION)),
            adapter=Adapter(world),
            skip_perfect_score=False,
            # It looks only between its steps, so it is stopped where a step may not fit.
            stop_callbacks=lambda state: world.spent + dearest > budget,
            seed=int(world.random.integers(2**31)),
        )
    scores = result.val_aggregate_scores
    return candidate_of(result.best_candidate), scores[result.best_idx] - scores[0]


def ours(world):
    finalist, proof = world.tune()
    return (finalist, proof.gain.value) if proof.confirmed else (ORIGINAL, 0)


METHODS = {
    "tune": ours,
    # What gepa would have to beat as our proposer. The search alone claims nothing.
    "tune's search alone": lambda world: (world.search()[1], 0),
    "gepa": lambda world: with_gepa(world, BUDGET, world.bot.conversations),
    # As our proposer, it would have neither the sealed conversations nor their calls.
    "gepa in that search's place": lambda world: with_gepa(
        world, BUDGET - 40 * world.calls, world.open
    ),
}


def mean(values):
    return f"{np.mean(values):+.3f} ± {1.96 * np.std(values, ddof=1) / len(values) ** 0.5:.3f}"


@click.command(help=__doc__.splitlines()[0])
@click.option("--runs", default=60, show_default=True)
def main(runs):
    print("| Bot | Method | True gain | Claimed gain | Claims one | Calls |\n" + "|---" * 6 + "|")
    for name, bot in BOTS.items():
        for method, search in METHODS.items():
            worlds = [Simulation(bot, np.random.default_rng(run)) for run in range(runs)]
            found, claimed = zip(*map(search, worlds), strict=True)
            print(
                f"| {name} | {method} | {mean(list(map(bot.true_gain, found)))} | {mean(claimed)} "
                f"| {np.mean(np.array(claimed) > 0):.0%} "
                f"| {np.mean([each.spent for each in worlds]):,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
