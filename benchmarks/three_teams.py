"""Let the thesis's three teams debate a few practice questions on one local model."""

import click
from inspect_ai import eval

from inspect_persona import mmlu_debate
from inspect_persona.analysis import compare_teams, teams_df


@click.command(help=__doc__)
@click.option("--model", default="persona-local/HuggingFaceTB/SmolLM3-3B", show_default=True)
@click.option("--questions", default=3, show_default=True)
@click.option("--log-dir", default="logs/teams", show_default=True)
def main(model, questions, log_dir):
    tasks = [
        mmlu_debate(
            team=team, dataset="practice", questions=questions, rounds=1, rotate=False, retries=0
        )
        for team in ("none", "same", "different")
    ]
    # In one process the teams share the loaded model and its batches.
    arguments = {"enable_thinking": False, "cache_gb": 3}
    logs = eval(
        tasks, model=model, model_args=arguments, log_dir=log_dir, max_tasks=3, max_connections=64
    )
    print(teams_df(logs).pivot(index="measure", columns="team", values="value").round(2))
    print(compare_teams(logs)[["team", "baseline", "difference", "ci_low", "ci_high", "verdict"]])


if __name__ == "__main__":
    main()
