"""The study of whether scores follow the personas that are asked for."""

from types import SimpleNamespace

import click

from inspect_persona._fidelity.task import persona_fidelity
from inspect_persona._studies.options import as_texts, study_command
from inspect_persona._studies.run import StudyRun


@study_command(log_dir="logs/persona_fidelity", instrument="ipip_neo_120")
@click.option("--sweeps", type=as_texts, help="profiles, levels or both (the default).")
@click.option("--traits", type=as_texts, help="Those whose levels to sweep. All by default.")
@click.option("--style", default="adjectives", help="thesis, levels, adjectives or behaviours.")
@click.option("--context", help="battery (the default for text), stateless or history.")
def main(options: SimpleNamespace) -> None:
    """Measure all 32 profiles, and each trait alone at each of its levels, and report.

    Run the same command again to resume.

    \b
    Example:
      inspect-persona study persona_fidelity --model openai/gpt-4o --sweeps levels
    """
    study = StudyRun(options)
    task = persona_fidelity(
        sweeps=options.sweeps,
        traits=options.traits,
        style=options.style,
        context=options.context
        or ("stateless" if options.readout == "probabilities" else "battery"),
        **study.questionnaire,
    )
    study.print_estimate(task)
    logs = study.run("sessions", [task], options.model)
    # Imported late, so that an estimate need not wait for pandas.
    from inspect_persona._studies.summaries import print_fidelity

    print_fidelity(logs)
    study.write_report()
