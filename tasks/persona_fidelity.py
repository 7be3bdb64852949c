"""Measure all 32 profiles, and each trait alone at each of its levels, and write the report.

    python tasks/persona_fidelity.py --model openai/gpt-4o
    python tasks/persona_fidelity.py --model openai/gpt-4o --sweeps levels --traits openness

Run the same command again to resume.
"""

from inspect_persona import persona_fidelity
from inspect_persona._console import plain_errors
from inspect_persona._study import StudyRun, comma_list, study_parser
from inspect_persona.analysis import fidelity_df


def main():
    parser = study_parser(__doc__, log_dir="logs/persona_fidelity", instrument="ipip_neo_120")
    parser.add_argument("--sweeps", type=comma_list, help="profiles, levels or both (the default)")
    parser.add_argument("--traits", type=comma_list, help="whose levels to sweep (default: all)")
    parser.add_argument("--style", default="adjectives", help="levels, adjectives or behaviours")
    parser.add_argument("--context", help="battery (the default for text), stateless or history")
    options = parser.parse_args()
    study = StudyRun(options)
    task = persona_fidelity(
        sweeps=options.sweeps,
        traits=options.traits,
        style=options.style,
        context=options.context or ("battery" if options.readout == "text" else "stateless"),
        **study.questionnaire,
    )
    study.print_estimate([task])
    logs = study.run("sessions", [task], options.model)
    table = fidelity_df([log.location for log in logs])
    print(table.set_index(["model", "trait"]).select_dtypes("number").T.round(2).to_string())
    study.write_report()


if __name__ == "__main__":
    with plain_errors():
        main()
