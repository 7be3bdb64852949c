"""The thesis's study: calibrate three personas, debate with six teams, and write the report.

    python tasks/persona_debate.py --model openai/gpt-4o
    python tasks/persona_debate.py --model openai/gpt-4o --runs 2 --questions 10

Run the same command again to resume.
"""

from dataclasses import replace

from inspect_persona import calibrate, mmlu_debate
from inspect_persona._console import plain_errors
from inspect_persona._seeds import fingerprint
from inspect_persona._study import StudyRun, comma_list, study_parser
from inspect_persona.personas import Agent, Team, load_team


def main():
    parser = study_parser(__doc__, log_dir="logs/persona_debate", instrument="bfi_44")
    parser.add_argument("--dataset", default="mmlu", help="mmlu, practice, a file or a folder")
    parser.add_argument("--subjects", type=comma_list, help="keep only these")
    parser.add_argument("--runs", type=int, default=50, help="(default: 50)")
    parser.add_argument("--questions", type=int, help="in each run (default: 50)")
    parser.add_argument("--rounds", type=int, default=3, help="(default: 3)")
    parser.add_argument(
        "--gate", default="midpoint", help="midpoint, or contrast with 100 items or more"
    )
    parser.add_argument("--max-steps", type=int, default=4, help="of calibration (default: 4)")
    options = parser.parse_args()
    study = StudyRun(options)

    def debate(team, **changes):
        names = ("dataset", "subjects", "runs", "questions", "rounds", "seed")
        settings = {name: getattr(options, name) for name in names} | changes
        return mmlu_debate(team=team, style="levels", retries=0, **settings)

    def debates(mixed, source):
        alike = [
            replace(mixed, name=f"same {agent.personas[0].name}", agents=(agent,) * 3)
            for agent in mixed.agents
        ]
        # The fair baseline votes on as many independent answers as a debate makes calls.
        vote = debate("none", rounds=0, agents=3 * (options.rounds + 1))
        plain = [debate("none")] if options.rounds else []
        return [*plain, *(debate(source(team)) for team in [*alike, mixed]), vote]

    def team_file(team):
        path = study.folder / "teams" / f"{fingerprint(team.as_yaml())}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(team.as_yaml(), encoding="utf-8")
        return str(path)

    def calibration():
        tuning = {"gate": options.gate, "max_steps": options.max_steps}
        return calibrate(team="different", style="levels", **tuning, **study.questionnaire)

    def planned(steps):
        """The tasks, should calibration strengthen every trait by this many steps."""
        tuning, team = calibration(), load_team("different")
        agents = (Agent((tuning.protocol.strongest(p, steps),)) for p in team.personas)
        return [tuning, *debates(replace(team, agents=tuple(agents)), Team.as_mapping)]

    study.print_estimate(planned(0), at_most=planned(options.max_steps))
    for model in options.model:
        (log,) = study.run("calibration", [calibration()], [model])
        study.run("debates", debates(load_team(log.location), team_file), [model])
    study.write_report()


if __name__ == "__main__":
    with plain_errors():
        main()
