from rltui.trainers.memo import CALLS_KEPT, by_identity


def test_only_the_same_object_gets_the_same_result():
    copied, settings = by_identity(lambda values: dict(values)), {"n": 1}
    assert copied(settings) is copied(settings)
    assert copied({"n": 1}) is not copied(settings)


def test_a_freed_object_is_never_taken_for_a_new_one():
    first = by_identity(lambda values: values[0])
    numbers = list(range(CALLS_KEPT * 5))
    assert [first([number]) for number in numbers] == numbers
