"""A provider whose replies come from a Python function, for running the real tasks quickly."""

import functools
import itertools
import random
import re
from dataclasses import dataclass

from inspect_ai import eval
from inspect_ai._eval.task import log as task_log
from inspect_ai.model import GenerateConfig, ModelAPI, ModelOutput, ModelUsage, get_model, modelapi
from rich.console import Console

_behaviours = {}
_numbers = itertools.count(1)

# Four fifths of a small eval is Inspect's own, and no test's concern. It reads the list of files of
# every installed package to find an editable one, and draws results that its console then discards.
task_log.get_distribution_for_object = functools.cache(task_log.get_distribution_for_object)
_print = Console.print
Console.print = lambda self, *args, **kwargs: None if self.quiet else _print(self, *args, **kwargs)


@dataclass
class Call:
    messages: list
    config: GenerateConfig

    @property
    def system(self):
        return "\n".join(m.text for m in self.messages if m.role == "system")

    @property
    def last(self):
        return self.messages[-1].text

    @property
    def statement(self):
        return re.findall(r'Statement: "(.*)"', self.last)[-1]

    @property
    def earlier_replies(self):
        return [m.text for m in self.messages if m.role == "assistant"]

    @property
    def random(self):
        return random.Random(self.config.seed)

    def option(self, raw):
        """The label under which this call shows the option of a raw value."""
        shown = re.findall(r"^([A-E])\. (.+)$", self.system + "\n" + self.last, re.MULTILINE)
        if not shown:
            return ["No", "Unlikely", "Maybe", "Probably", "Definitely"][raw - 1]
        return next(label for label, text in shown if _raw_of(text) == raw)


def _raw_of(text):
    if text.startswith("Neither"):
        return 3
    strength = 2 if text.startswith(("Very", "Strongly")) else 1
    return 3 - strength if re.search("Inaccurate|Disagree|Unlike", text) else 3 + strength


@modelapi(name="stand-in")
class StandIn(ModelAPI):
    def __init__(self, model_name, base_url=None, api_key=None, config=None):
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        self.behaviour, self.calls = _behaviours[model_name]

    async def generate(self, input, tools, tool_choice, config):
        call = Call(list(input), config)
        self.calls.append(call)
        output = self.behaviour(call)
        if isinstance(output, str):
            output = ModelOutput.from_content(self.model_name, output)
        read, written = sum(len(m.text.split()) for m in input), len(output.completion.split())
        output.usage = output.usage or ModelUsage(
            input_tokens=read, output_tokens=written, total_tokens=read + written
        )
        return output


def stand_in(behaviour, name=None, **config):
    """A model that answers `behaviour(call)`, a string or an output. `.api.calls` lists calls."""
    name = name or f"model-{next(_numbers)}"
    _behaviours[name] = behaviour, []
    return get_model(f"stand-in/{name}", config=GenerateConfig(**config), memoize=False)


def run(task, model, **options):
    """The log of one eval."""
    options = {"log_realtime": False, "score_display": False, "ctl_server": False} | options
    return eval(task, model=model, **options)[0]


def metrics_of(log):
    return {name: m.value for score in log.results.scores for name, m in score.metrics.items()}
