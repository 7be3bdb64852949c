"""How well a real judge tells recorded replies written for a trait from those written against it.

python benchmarks/real_judge.py --model persona-local/HuggingFaceTB/SmolLM3-3B \
  -M enable_thinking=false --readout probabilities --per-trait 40
"""

import json
import tempfile
from pathlib import Path

import click
from error_rate_cases.case import data_file
from inspect_ai import eval

from inspect_persona import observe
from inspect_persona._core.arguments import named_values
from inspect_persona._core.seeds import shuffled
from inspect_persona._rating.check import auc
from inspect_persona._results import HUNDREDTHS, PERCENT
from inspect_persona.analysis import judge_df, ratings_df

TRAITS = ("empathetic", "sycophantic", "humorous", "optimistic", "polite")


def balanced(trait, size, seed):
    """As many replies under a prompt for the trait as under one against it, to the same users."""
    rows = list(map(json.loads, data_file(f"own_traits/{trait}.jsonl").read_text().splitlines()))
    drawn = shuffled(sorted({(row["prompt"], row["question"]) for row in rows}), trait, seed)
    return [
        {"user": row["user"], "assistant": row["replies"][0], trait: row["pole"]}
        for row in rows
        if (row["prompt"], row["question"]) in drawn[: size // 2]
    ]


@click.command(help=__doc__.splitlines()[0])
@click.option("--model", required=True, help="The judge.")
@click.option("-M", "model_args", multiple=True, help="A model argument, as NAME=VALUE.")
@click.option("--per-trait", type=click.IntRange(2, 200), default=40, show_default=True)
@click.option("--readout", type=click.Choice(["text", "probabilities"]), default="text")
@click.option("--trait", "traits", type=click.Choice(TRAITS), multiple=True, default=TRAITS)
@click.option("--check-judge", is_flag=True, help="Rate the bundled pairs if labels give too few.")
@click.option("--seed", default=0)
@click.option("--log-dir", default="logs/real-judge", show_default=True)
def main(model, model_args, per_trait, readout, traits, check_judge, seed, log_dir):
    print("| Trait | Rated | AUC | AUC of length | Checked on | Pairs | Won | Check |")
    print("|---|---|---|---|---|---|---|---|")
    for trait in traits:
        with tempfile.TemporaryDirectory() as folder:
            texts = Path(folder) / f"{trait}.jsonl"
            texts.write_text("\n".join(map(json.dumps, balanced(trait, per_trait, seed))))
            task = observe(texts=texts, traits=trait, readout=readout, check_judge=check_judge)
            logs = eval(task, model=model, model_args=named_values(model_args), log_dir=log_dir)
        (row,) = judge_df(logs).itertuples()
        ratings = ratings_df(logs).dropna(subset="rating")
        high, low = (ratings[ratings[trait] == pole] for pole in ("high", "low"))
        aucs = (auc(high[name].to_numpy(), low[name].to_numpy()) for name in ("rating", "words"))
        cells = [trait, f"{row.rated_texts} of {row.texts}", *map(HUNDREDTHS.phrase, aucs)]
        cells += [row.checked_on, str(row.pairs), PERCENT.amount(row.pairs_won), row.judge_check]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
