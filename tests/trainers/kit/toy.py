"""The least that a trainer can be: sizes given as flags, and whatever rules a test brings."""

from dataclasses import replace

from rltui.launchfile.opening import open_launch
from rltui.trainers.kit.batch import StepSizes
from rltui.trainers.kit.definition import Definition
from rltui.trainers.kit.layer import Defaults
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.releases import KitRelease
from rltui.trainers.trainer import Job

LAUNCH = open_launch(
    "/train.sh", b"python train.py", args=(), variables={}, environment={}, cwd="/", read=lambda path: None
)


class Toy(Layout):
    def step(self):
        prompts, update = map(self.size_if_known, ("prompts", "update"))
        return StepSizes(1, 1, prompts, 1, update, 1, 1, None, (("prompts",), ("update",), (), ()))


class Named:
    def name(self, releases):
        return f"Toy {', '.join(sorted(releases))}"

    def cite(self, trait):
        return f"toy.py {trait}"

    def find(self, launch, search):
        raise NotImplementedError


def toy(rules, values, *traits_by_release, layout=Toy, resolvers=None):
    """The trainer's parts and a job. Releases are numbered from 1, the likeliest."""
    first, *rivals = [
        KitRelease(str(number), "inferred", nearest=str(number), traits=frozenset(traits), stands_for=(str(number),))
        for number, traits in enumerate(traits_by_release or [()], 1)
    ]
    release = replace(first, rivals=tuple(rivals))
    unused = dict.fromkeys(("keys", "check_keys", "needs", "workload", "knobs", "resize"))
    definition = Definition(
        releases=Named(),
        layers=lambda *_: [Defaults(values)],
        layout=layout,
        rules=rules,
        resolvers=resolvers,
        **unused,
    )
    return definition.parts(), Job(LAUNCH, release, definition.configure(LAUNCH, release))


def findings(*arguments, **options):
    parts, job = toy(*arguments, **options)
    return {finding.id: finding for finding in parts.check(job)}
