"""The same as `inspect-persona study persona_debate`, and with the same options."""

from inspect_persona._studies.options import run_script
from inspect_persona._studies.papers import persona_debate

if __name__ == "__main__":
    run_script(persona_debate)
