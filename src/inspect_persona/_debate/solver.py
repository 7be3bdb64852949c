"""The debate solver."""

import logging
from collections.abc import Callable, Sequence
from functools import cache
from string import ascii_uppercase

from inspect_ai.model import Model, ModelOutput, get_model, model_roles
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._core.errors import InputError
from inspect_persona._debate.parts import Part
from inspect_persona._debate.question import kind_of
from inspect_persona._debate.rounds import Debate
from inspect_persona._debate.rules import PromptSource, Rules, checked_rules
from inspect_persona._debate.silence import RunWatch
from inspect_persona._inputs.personas import Style, Team, TeamSource, load_team
from inspect_persona._model.outage import OutageGuard
from inspect_persona._model.sample import run_and_save
from inspect_persona._model.settings import chosen_settings

logger = logging.getLogger(__name__)


@solver
def debate(
    team: TeamSource = "different",
    *,
    agents: int | None = None,
    style: Style = "adjectives",
    rounds: int | None = None,
    stop: Part = "never",
    share_votes: bool = False,
    retries: int = 2,
    seed: int = 0,
    answers: Part | None = None,
    topology: Part = "all",
    share: Part = "full",
    memory: Part | None = None,
    decision: Part | None = None,
    protocol: str = "thesis",
    rotate: bool = False,
    prompts: PromptSource = None,
    probe: bool = False,
) -> Solver:
    """Have a team debate a sample, and make the team's answer the sample's output.

    It takes the place of `generate()` or `multiple_choice()`. Score it with the task's own scorer,
    or with `debate_scorer` for the debate's measures. The arguments are those of `team_debate`.
    Without `answers`, each sample's choices and target show its kind of answer.
    """
    members = load_team(team)

    @cache
    def rules_for(kind: Part) -> Rules:
        return checked_rules(
            team=members,
            agents=agents,
            style=style,
            rounds=rounds,
            stop=stop,
            share_votes=share_votes,
            retries=retries,
            seed=seed,
            answers=kind,
            topology=topology,
            share=share,
            memory=memory,
            decision=decision,
            protocol=protocol,
            rotate=rotate,
            prompts=prompts,
            probe=probe,
        )

    # Bad arguments are refused now, and not by the first sample.
    rules_for("choice" if answers is None else answers)
    return _solver_for(lambda state: rules_for(answers or kind_of(state)))


@solver
def guarded_debate(rules: Rules, guard: OutageGuard) -> Solver:
    """`debate` under rules that are already checked, and ended early by an outage."""
    return guard.around(_solver_for(lambda _: rules))


def _solver_for(rules_of: Callable[[TaskState], Rules]) -> Solver:
    warned: set[str] = set()
    watches: dict[str, RunWatch] = {}

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        rules = rules_of(state)
        models = [agent_model(n, agent.role) for n, agent in enumerate(rules.team.agents, 1)]
        judge = judge_model() if rules.decision == "judge" else None
        for warning in _calibration_warnings(rules.team, models) - warned:
            warned.add(warning)
            logger.warning(warning)
        table = Debate(rules, models, judge, state, _watch_of(watches, models, state))
        await run_and_save(table, state)
        for position in range(len(state.choices)):
            state.choices.mark_choice(position, ascii_uppercase[position] == table.record.answer)
        answer = table.question.output(table.record)
        state.output = ModelOutput.from_content(str(state.model), answer)
        return state

    return solve


def _watch_of(watches: dict[str, RunWatch], models: Sequence[Model], state: TaskState) -> RunWatch:
    """One solver can serve several models, and several runs. A sample met again begins a run."""
    key = repr([(str(model), chosen_settings(model, is_measured=True)) for model in models])
    if key not in watches or (state.sample_id, state.epoch) in watches[key].samples:
        watches[key] = RunWatch()
    watches[key].samples.add((state.sample_id, state.epoch))
    return watches[key]


def judge_model() -> Model:
    if "judge" not in model_roles():
        raise InputError("decision=judge needs a judge: pass --model-role judge=MODEL.")
    return get_model(role="judge")


def agent_model(number: int, role: str | None) -> Model:
    if role is None:
        role = next((r for r in (f"agent{number}", f"agent_{number}") if r in model_roles()), None)
    elif role not in model_roles():
        raise InputError(f"Agent {number} needs a model: pass --model-role {role}=MODEL.")
    return get_model(role=role)


def _calibration_warnings(team: Team, models: Sequence[Model]) -> set[str]:
    if team.calibration is None:
        return set()
    passed = {persona["name"]: persona["passed"] for persona in team.calibration["personas"]}
    tuned_on, warnings = team.calibration["model"], set()
    for agent, model in zip(team.agents, models, strict=True):
        for name in passed.keys() & {persona.name for persona in agent.personas}:
            if not passed[name]:
                warnings.add(f"The persona {name} failed its calibration.")
            if str(model) != tuned_on:
                warnings.add(f"{name} was calibrated on another model: {tuned_on}, not {model}.")
    return warnings
