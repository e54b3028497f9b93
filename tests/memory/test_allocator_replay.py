from scripts.memory.allocator_replay import MIB, least_capacity, most_allocated, most_reserved


def allocate(name, mib):
    return name, int(mib * MIB)


def free(name):
    return name, 0


def test_requests_are_served_from_segments_of_three_sizes():
    assert [most_reserved([allocate("a", mib)]) / MIB for mib in (0.1, 5, 11)] == [2, 20, 12]


def test_freed_neighbours_join_and_are_used_again():
    halves = [allocate("a", 50), allocate("b", 50), free("a"), free("b")]
    assert most_reserved([allocate("whole", 100), free("whole"), *halves, allocate("again", 100)]) == 100 * MIB


def test_a_cached_segment_is_given_back_only_when_the_card_is_full():
    growing = [allocate("a", 100), free("a"), allocate("b", 120)]
    assert (most_reserved(growing), most_reserved(growing, 130 * MIB)) == (220 * MIB, 120 * MIB)


def test_a_small_tensor_in_a_freed_block_strands_the_rest_of_it():
    events = [allocate("logits", 100), free("logits"), allocate("gradient", 10), allocate("logits", 100)]
    assert (most_allocated(events), least_capacity(events)) == (110 * MIB, 200 * MIB)
    assert most_reserved(events, 199 * MIB) is None
