"""Making logs for a report, and reading one back as plain data."""

from inspect_persona.report._contents import contents
from support.stand_in import run

HOSTILE = (
    "</pre><script>window.ran=1</script><img src=x onerror=window.ran=1>",
    "=1+1 $x^$ \\input{a} 50% & _#~",
    "@../../性格 \"q\" 'r'",
    "-" + "W" * 200,
)


def record(task, model, folder, **options):
    log = run(task, model, log_dir=str(folder / "logs"), display="none", **options)
    assert log.status == "success", log.error
    return log


def parts_of(logs):
    return {section.name: section for section in contents(logs, lambda _: None)[1]}


def findings(section):
    return " ".join(f"{finding.text} {finding.detail}" for finding in section.findings)


def flags(parts):
    return "\n".join(f"{flag.subject}: {flag.text}" for flag in parts["flags"].flags)


def rows_of(section, name):
    """A table's rows, as mappings from its headers to its cells."""
    table = next(e for e in section.exhibits if hasattr(e, "headers") and e.name == name)
    rows = (row for group in table.groups.values() for row in group)
    return [dict(zip(table.headers, row, strict=True)) for row in rows]
