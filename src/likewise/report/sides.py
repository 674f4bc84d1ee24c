"""What each side was made from, where that is more than the config says: its commit, its Python and its packages."""

from likewise.core.suite import Environment, Program

_MOST_PACKAGES = 20


def side_lines(ref: Program, port: Program) -> list[str]:
    described = ((program, _facts(program, other)) for program, other in ((ref, port), (port, ref)))
    return [f"{program.side.title}: {'; '.join(facts)}" for program, facts in described if facts]


def _facts(program: Program, other: Program) -> list[str]:
    facts = []
    if program.checkout:
        facts.append(f"{program.side.git} (commit {program.checkout.commit[:12]})")
    elif other.checkout:
        facts.append("the working tree")
    if program.side.independent:
        facts.append("independent of the reference, its recordings and its history; not stopped: a copy of them")
    if environment := program.environment:
        facts.append(f"{environment.python} in {environment.folder}")
        if other.environment and (packages := _differing(program, environment, other.environment)):
            more = f" and {len(packages) - _MOST_PACKAGES:,} more" if packages[_MOST_PACKAGES:] else ""
            facts.append(", ".join(packages[:_MOST_PACKAGES]) + more)
    if program.slow_imports:
        names = ", ".join(f'"{name}"' for name in program.slow_imports)
        facts.append(f"slow to import, in every case; python.preload = [{names}] would import those once")
    return facts


def _differing(program: Program, ours: Environment, theirs: Environment) -> list[str]:
    """The packages whose versions differ, then those that only an environment of its own has."""
    both = [name for name, version in ours.packages.items() if theirs.packages.get(name, version) != version]
    alone = [name for name in ours.packages if name not in theirs.packages and program.side.requires]
    return [f"{name} {ours.packages[name]}" for name in (*sorted(both), *sorted(alone))]
