"""How often each 95% statement is true, over many simulated studies.

python benchmarks/guarantees.py [STUDIES]
"""

import sys

import _tests_path  # noqa: F401
import numpy as np
from stated_confidence import DESIGNS, accuracy_statements_hold, certificate_holds


def main(n_studies):
    print("| Simulated study | Held-out fit | Saved map | New people |\n|---|---|---|---|")
    for name, design in DESIGNS.items():
        held = np.mean(
            [accuracy_statements_hold(design, seed) for seed in range(n_studies)], axis=0
        )
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in held), "|", flush=True)
    share = np.mean([certificate_holds(seed) for seed in range(n_studies)])
    print(f"\nThe certificate for probabilities held in {share:.1%} of {n_studies} studies.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
