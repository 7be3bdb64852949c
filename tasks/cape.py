"""The same as `inspect-persona study cape`, and with the same options."""

from inspect_persona._studies.options import run_script
from inspect_persona._studies.papers import cape

if __name__ == "__main__":
    run_script(cape)
