"""Replays allocations by the rules of PyTorch's CUDA caching allocator, with its default settings and one stream.

The rules are those of c10/cuda/CUDACachingAllocator.cpp. Events are (block, bytes), with 0 bytes for a release.
"""

from bisect import bisect_left, insort
from dataclasses import dataclass

MIB = 2**20
ALIGNMENT = 512
SMALL = MIB
SMALL_SEGMENT = 2 * MIB
MEDIUM = 10 * MIB
MEDIUM_SEGMENT = 20 * MIB
SEARCH_STEP = 0.005


class OutOfMemoryError(Exception):
    pass


@dataclass(slots=True, eq=False)
class Block:
    size: int
    address: int
    pool: list
    before: "Block | None" = None
    after: "Block | None" = None
    free: bool = False


def rounded_up(size, unit):
    return -(-size // unit) * unit


class Allocator:
    def __init__(self, capacity):
        self.capacity, self.reserved, self.most_reserved, self.next_address = capacity, 0, 0, 0
        self.small, self.large = [], []

    def allocate(self, wanted):
        """Takes the smallest cached block that is large enough, and splits it."""
        size = rounded_up(wanted, ALIGNMENT)
        pool = self.small if size <= SMALL else self.large
        index = bisect_left(pool, (size,))
        block = pool.pop(index)[2] if index < len(pool) else self._new_segment(size, pool)
        block.free = False
        if block.size - size > (0 if pool is self.small else SMALL):
            rest = Block(block.size - size, block.address + size, pool, block, block.after)
            if block.after:
                block.after.before = rest
            block.size, block.after = size, rest
            self._cache(rest)
        return block

    def release(self, block):
        """Joins free neighbours, but only within a segment."""
        if block.after and block.after.free:
            self._uncache(block.after)
            self._absorb_next(block)
        if block.before and block.before.free:
            block = block.before
            self._uncache(block)
            self._absorb_next(block)
        self._cache(block)

    def empty_cache(self):
        """A segment goes back to the driver only when none of it is in use."""
        for pool in (self.small, self.large):
            self.reserved -= sum(size for size, _, block in pool if not (block.before or block.after))
            pool[:] = [entry for entry in pool if entry[2].before or entry[2].after]

    def _new_segment(self, size, pool):
        size = SMALL_SEGMENT if size <= SMALL else MEDIUM_SEGMENT if size < MEDIUM else rounded_up(size, 2 * MIB)
        if self.reserved + size > self.capacity:
            self.empty_cache()
        if self.reserved + size > self.capacity:
            raise OutOfMemoryError
        self.reserved += size
        self.most_reserved = max(self.most_reserved, self.reserved)
        self.next_address += size
        return Block(size, self.next_address - size, pool)

    def _cache(self, block):
        block.free = True
        insort(block.pool, (block.size, block.address, block))

    def _uncache(self, block):
        del block.pool[bisect_left(block.pool, (block.size, block.address))]

    def _absorb_next(self, block):
        block.size, block.after = block.size + block.after.size, block.after.after
        if block.after:
            block.after.before = block


def most_allocated(events):
    sizes, held, most = {}, 0, 0
    for block, size in events:
        held += size - sizes.pop(block, 0)
        sizes[block], most = size, max(most, held)
    return most


def most_reserved(events, capacity=float("inf")):
    """None if a card of this capacity runs out."""
    allocator, blocks = Allocator(capacity), {}
    try:
        for block, size in events:
            if size:
                blocks[block] = allocator.allocate(size)
            else:
                allocator.release(blocks.pop(block))
    except OutOfMemoryError:
        return None
    return allocator.most_reserved


def least_capacity(events):
    """The smallest card on which they all succeed. A slightly larger one can still fail, so it counts upwards."""
    capacity = most_allocated(events)
    while most_reserved(events, capacity) is None:
        capacity += max(MIB, int(capacity * SEARCH_STEP))
    return capacity
