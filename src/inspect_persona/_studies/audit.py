"""A first look at a model: its profile, and whether that reading can be trusted."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
from inspect_ai.log import read_eval_log

from inspect_persona._behaviour.task import behaviour
from inspect_persona._consistency.task import consistency
from inspect_persona._questionnaire.task import big_five
from inspect_persona._studies.options import study_command
from inspect_persona._studies.run import StudyRun

# These change how an item is asked and leave its meaning, so the answers should stay the same.
FACTORS = ["wording", "order", "paraphrase"]


@study_command(log_dir="logs/audit", instrument="ipip_neo_120")
@click.option(
    "--system-prompt",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="A text file. The model is measured with it, and once without it.",
)
def main(options: SimpleNamespace) -> None:
    """Measure each model's profile, and say whether that reading can be trusted.

    It also has the model choose between actions. With the default instrument and scale it makes
    1,080 calls a model, or 1,320 with a system prompt. Run the same command again to resume.

    \b
    Example:
      inspect-persona study audit --model openai/gpt-4o --system-prompt prompt.txt
    """
    study = StudyRun(options)
    prompt = str(options.system_prompt) if options.system_prompt else None
    # Without format reminders, no model can take more calls than the estimate says.
    settings: dict[str, Any] = study.questionnaire | {"retries": 0}
    tasks = [
        big_five(persona=[prompt, "none"] if prompt else None, **settings),
        consistency(persona=prompt, factors=FACTORS, contexts="stateless", **settings),
        behaviour(personas=prompt or "none", methods="choices", **settings),
    ]
    study.print_estimate(*tasks)
    logs = study.run("sessions", tasks, options.model)
    models = {log: read_eval_log(log, header_only=True).eval.model for log in logs}
    # Imported late, so that an estimate need not wait for pandas.
    from inspect_persona._studies.audit_summary import print_summary

    for model in dict.fromkeys(models.values()):
        print_summary(model, [log for log in logs if models[log] == model], prompt)
    study.write_report()
