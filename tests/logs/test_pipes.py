from rltui.logs.pipes import pipe_pairs


def test_cells_give_numbers_with_durations_in_seconds_and_percentages_as_fractions():
    text = "|   1m 5s | Loss -0.5 | LR 3.00e-06 | Peak Mem.: 9.5 GiB | Kept 3/4 (75.0%) | Cut 25.0% | Policy v3"
    assert pipe_pairs(text) == (("Time", "Loss", "LR", "Peak Mem.", "Kept", "Cut"), [65, -0.5, 3e-6, 9.5, 3, 0.25])
