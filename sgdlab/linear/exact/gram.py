"""Cross-products on the calling thread.

Up to a few hundred columns this is as fast as BLAS, whose own threads would fight ours for the cores.
"""

import numpy as np

from sgdlab.training.compiling import FAST_MATH, kernel

BLAS_SIZE = 300  # from here on, BLAS wins
BLOCK_LENGTH = 328  # not a power of two, at which all of a block's rows would share a few cache sets


@kernel(fastmath=FAST_MATH)
def add_lower_gram(block: np.ndarray, length: int, gram: np.ndarray) -> None:
    """Add the products of the first `length` entries of the block's rows to the lower triangle of `gram`.

    It works in 3×3 tiles, whose nine running sums stay in vector registers.
    """
    last = len(block) - 1
    for j0 in range(0, len(block), 3):
        j1, j2 = min(j0 + 1, last), min(j0 + 2, last)
        for k0 in range(0, j0 + 1, 3):
            k1, k2 = min(k0 + 1, last), min(k0 + 2, last)
            s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
            for i in range(length):
                a0, a1, a2 = block[j0, i], block[j1, i], block[j2, i]
                b0, b1, b2 = block[k0, i], block[k1, i], block[k2, i]
                s00, s01, s02 = s00 + a0 * b0, s01 + a0 * b1, s02 + a0 * b2
                s10, s11, s12 = s10 + a1 * b0, s11 + a1 * b1, s12 + a1 * b2
                s20, s21, s22 = s20 + a2 * b0, s21 + a2 * b1, s22 + a2 * b2
            sums = (s00, s01, s02, s10, s11, s12, s20, s21, s22)
            for j in range(min(3, len(block) - j0)):
                for k in range(min(3, len(block) - k0)):
                    gram[j0 + j, k0 + k] += sums[3 * j + k]


@kernel()
def mirror_lower(gram: np.ndarray) -> None:
    for j in range(len(gram)):
        for k in range(j):
            gram[k, j] = gram[j, k]
