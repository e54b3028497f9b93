import random

import pytest

from rltui.diagnosis.investigation import Investigation
from rltui.logs.marks import Marks
from rltui.logs.merged import MergedLog
from rltui.logs.pages import PAGE_BYTES, Pages
from rltui.logs.view import Filter, LineView
from tests.diagnosis.reading import RUNNER, WORKER, prefixed, traceback
from tests.diagnosis.wrappings import ranks_interleaved
from tests.logs.memory_source import MemorySource

DIED = traceback("ray.exceptions.ActorDiedError: The actor died unexpectedly.", "generate")


def unscanned(*logs):
    log = MergedLog([MemorySource(text.encode()) for text in logs])
    log.refresh()
    return LineView(Pages(log), Marks)


def scanned(text):
    investigation = Investigation([MemorySource(text.encode())])
    investigation.scan()
    return investigation.view


def texts(rows):
    return [row.text for row in rows]


def test_the_last_page_needs_no_scan():
    view = unscanned("".join(f"line {number}\n" for number in range(50_000)) + "unfinished")
    assert texts(view.rows_before(view.end, 3)) == ["line 49998", "line 49999", "unfinished"]


@pytest.mark.parametrize("seed", range(5))
def test_paging_either_way_meets_every_byte_once(seed):
    lengths = random.Random(seed).choices([0, 1, 80, 5000, PAGE_BYTES - 1, PAGE_BYTES, 3 * PAGE_BYTES + 5], k=24)
    lines = ["x" * length + "\n" for length in lengths]
    view = unscanned("".join(lines[:12]) + "no newline", "".join(lines[12:]))
    down, up = view.rows_after(0, 2), view.rows_before(view.end, 2)
    while rows := view.rows_after(down[-1].end, 2):
        down += rows
    while rows := view.rows_before(up[0].position, 2):
        up[:0] = rows
    assert down == up
    assert [row.position for row in down] + [view.end] == [0] + [row.end for row in down]
    assert all(view.rows_after(row.end - 1, 1) == [row] for row in down)


def test_an_actor_filter_reaches_across_other_actors_pages():
    view = unscanned(f"{RUNNER}first\n" + f"{WORKER}noise\n" * 30_000 + f"{RUNNER}last\nplain\n")
    assert texts(view.rows_before(view.end, 5, Filter("TaskRunner"))) == ["first", "last"]
    assert texts(view.rows_before(view.end, 1, Filter("driver"))) == ["plain"]


def test_search_goes_either_way_and_minds_case_only_with_a_capital():
    view = unscanned("a \x1b[31mNeedle\x1b[0m here\n" + ("hay " * 25 + "\n") * 25_000 + "a needle here\n")
    first = view.search("needle here", 0)
    second = view.search("needle here", first.end)
    assert (first.position, second.text) == (0, "a needle here")
    assert view.search("Needle", first.end) is None
    assert view.search("needle", second.position, backwards=True) == first
    assert view.search("needle", first.end, cancelled=lambda: True) is None


def test_ranks_fold_into_one_traceback_with_its_card():
    view = scanned("start\n" + ranks_interleaved(traceback("KeyError: 'answer'", "<module>", "fit", "score")))
    start, fold, error = view.rows_after(0, 9)
    assert (fold.kind, fold.text) == ("fold", "Traceback, 24 lines: fit → score  (rank 0, +2 more)")
    assert (error.kind, error.text, error.finding.id) == ("error", "KeyError: 'answer'", "unknown-error")
    assert view.rows_before(view.end, 9) == [start, fold, error]
    assert len(view.rows_after(0, 99, Filter(unfolded={fold.fold}))) == 25


def test_another_actors_line_stays_out_of_a_fold():
    first, *rest = prefixed(WORKER, traceback("KeyError: 1")).splitlines(keepends=True)
    rows = scanned("".join([first, f"{RUNNER}meanwhile\n", *rest])).rows_after(0, 9)
    assert [row.kind for row in rows] == ["fold", "plain", "error"]


def test_follow_ons_fold_together_and_errors_can_be_jumped_to():
    view = scanned("start\n" + traceback("KeyError: 1") + prefixed(WORKER, DIED) * 3 + "end\n")
    _, _, error, follow_ons, _ = view.rows_after(0, 9)
    assert follow_ons.text == "3 follow-on errors (actor died)"
    assert [view.next_error(0), view.next_error(error.position)] == [error.position, follow_ons.position]
    assert view.next_error(follow_ons.position) is None
    assert view.next_error(follow_ons.position, backwards=True) == error.position


def test_a_harmless_warning_is_dimmed():
    rows = scanned("a.py:3: FutureWarning: old\nnews\n").rows_after(0, 2)
    assert [row.kind for row in rows] == ["harmless", "plain"]
