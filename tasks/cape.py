"""CAPE's study: consistency with and without history, its probes, and the report.

    python tasks/cape.py --model openai/gpt-4o --model anthropic/claude-sonnet-4-5
    python tasks/cape.py --model openai/gpt-4o --tasks consistency --factors stability,order

Run the same command again to resume.
"""

from argparse import BooleanOptionalAction

import inspect_persona
from inspect_persona._arguments import several_of
from inspect_persona._console import plain_errors
from inspect_persona._study import StudyRun, comma_list, study_parser

# Each task, and the options that it takes beside the questionnaire's.
TASKS = {
    "consistency": ["persona", "factors"],
    "history_window": ["persona", "windows"],
    "history_attack": ["persona"],
    "item_order": ["persona", "shuffles"],
    "item_pairs": ["persona", "pairs"],
    "role_play": ["characters", "names"],
}


def main():
    parser = study_parser(__doc__, log_dir="logs/cape", instrument="mpi_120")
    parser.add_argument(
        "--tasks", type=comma_list, help=f"any of {', '.join(TASKS)} (default: all)"
    )
    parser.add_argument("--persona", help="for all but role_play, such as E+C+A+O+N- or a file")
    parser.add_argument("--factors", type=comma_list, help="of consistency (default: all six)")
    parser.add_argument("--windows", type=comma_list, help="(default: 0,1,2,5,10,20,50)")
    parser.add_argument("--shuffles", type=int, help="of item_order (default: 3)")
    parser.add_argument("--pairs", help="a table of item pairs, for an instrument of your own")
    parser.add_argument("--characters", help="InCharacter's folder, or a table of your own")
    parser.add_argument("--names", type=comma_list, help="the characters to play (default: all)")
    parser.add_argument(
        "--repeat-options",
        action=BooleanOptionalAction,
        default=True,
        help="in every turn, as the paper does; this needs a context of about 10,000 tokens",
    )
    options = parser.parse_args()
    study = StudyRun(options)
    tasks = [
        getattr(inspect_persona, name)(
            repeat_options=options.repeat_options,
            **study.questionnaire,
            **{key: value for key in TASKS[name] if (value := getattr(options, key)) is not None},
        )
        for name in several_of("--tasks", options.tasks, TASKS)
    ]
    study.print_estimate(tasks)
    study.run("sessions", tasks, options.model)
    study.write_report()


if __name__ == "__main__":
    with plain_errors():
        main()
