import sys
from collections import Counter

from tests.guard.simulation.team import Fault, history

count, first = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
events, faults = Counter(), Counter()
for seed in range(first, first + count):
    try:
        events += history(seed)
    except Fault as fault:
        faults[fault.kind] += 1
        print(f"seed {seed}: {fault}\n" if faults[fault.kind] <= 2 else f"seed {seed}: {fault.kind}", flush=True)
print(f"{count:,} histories, {faults.total()} with a fault: {dict(faults)}")
print("\n".join(f"{number:>10,} {event}" for event, number in sorted(events.items())))
sys.exit(bool(faults))
