"""Dataclasses read from source text."""

from rltui.trainers.kit.schemas.dataclasses import Classes, Field

TREE = {
    "app/trainer/config.py": """
from ..workers import WorkerConfig
class Root:
    worker: WorkerConfig = field(default_factory=lambda: WorkerConfig(size=4))
    loggers: Tuple[str] = ("console", "wandb")
""",
    "app/workers/__init__.py": "from .other import *\nfrom .config import *",
    "app/workers/other.py": "from . import *",
    "app/workers/config.py": """
from app.base import Base
from library import Settings
class Optimizer:
    lr: float = 1e-6
    extra: dict[str, Any] = field(default_factory=dict)
class WorkerConfig(Base):
    size: int = 1
    optimizer: Optional["Optimizer"] = None
class Mine(Settings):
    bonus: float = -0.5
class Orphan(Missing):
    size: int = 2
""",
    "app/base.py": "class Base:\n    size: int = 0\n    path: str | None = None",
}


def test_nested_classes_give_dotted_keys_through_relative_and_star_imports():
    assert Classes(TREE.get).nested_fields("app.trainer.config.Root") == {
        "worker.size": Field("int", 4),
        "worker.path": Field("str?"),
        "worker.optimizer.lr": Field("float", 1e-6),
        "worker.optimizer.extra": Field("dict", {}),
        "loggers": Field("[other]", ["console", "wandb"]),
    }


def test_a_lineage_ends_at_a_library_class():
    found = Classes(TREE.get, ["library"]).lineage("app.workers.Mine")
    assert (found.roots, found.fields, found.complete) == (("Settings",), {"bonus": Field("float", -0.5)}, True)


def test_a_base_that_cannot_be_read_leaves_the_lineage_incomplete():
    found = Classes(TREE.get).lineage("app.workers.Orphan")
    assert (list(found.fields), found.complete) == (["size"], False)


def test_a_circle_of_imports_ends():
    assert not Classes(TREE.get).lineage("app.workers.Nowhere").complete
