"""Backwards elimination by likelihood ratio."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from .mixed import Fit, MixedModel
from .optimise import inverted

LEVEL = 0.05


class Term(NamedTuple):
    """Columns that stay or go together. A term stays for as long as one that `needs` it does."""

    name: str
    columns: NDArray[np.bool_]
    needs: str | None = None


class Removal(NamedTuple):
    term: str
    chi_squared: float
    df: int
    p: float


def eliminate(model: MixedModel, full: Fit, terms: Sequence[Term]) -> tuple[Fit, list[Removal]]:
    """Remove the least significant term, again and again, until all have p ≤ `LEVEL`.

    Every removal is decided by refitting. A term is spared its refit only if it could not be the
    one to go even were its likelihood ratio a third of its Wald statistic, which it is close to.
    """
    fit = full
    removals: list[Removal] = []
    while True:
        present = [term for term in terms if (term.columns & fit.columns).any()]
        needed = {term.needs for term in present}
        bounds = [(_largest_p(fit, term), term) for term in present if term.name not in needed]
        best: tuple[Removal, Fit] | None = None
        for bound, term in sorted(bounds, key=lambda pair: -pair[0]):
            to_beat = best[0].p if best else LEVEL
            if bound <= to_beat:
                break
            smaller = model.fit(fit.columns & ~term.columns, fit.random, near=fit)
            removal = Removal(term.name, *likelihood_ratio(fit, smaller))
            if removal.p > to_beat:
                best = removal, smaller
        model.runtime.report("eliminating", len(removals) if best else len(terms), len(terms))
        if best is None:
            return fit, removals
        removals.append(best[0])
        fit = best[1]


def likelihood_ratio(larger: Fit, smaller: Fit) -> tuple[float, int, float]:
    """Chi-squared, its degrees of freedom and p."""
    statistic = max(0.0, 2 * (larger.log_likelihood - smaller.log_likelihood))
    df = larger.df - smaller.df
    return statistic, df, float(chdtrc(df, statistic)) if df else np.nan


def _largest_p(fit: Fit, term: Term) -> float:
    used = np.flatnonzero(fit.columns)
    own = term.columns[used]
    covariance = inverted(fit.curvature[np.ix_(used, used)])[np.ix_(own, own)]
    coefficients = fit.parameters[used[own]]
    wald = coefficients @ inverted(covariance) @ coefficients
    return float(chdtrc(own.sum(), wald / 3))
