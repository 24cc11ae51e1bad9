"""Estimating a recogniser's calibration, error rate and confusions from calls with no labels."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.calibration import Calibration, readings
from nextact.models.features import Doubles, Indices
from nextact.simulator.profile import Confusions
from nextact.training.logs.calls import Call, Guess, guesses_in
from nextact.training.logs.signs import Signs, Weigher, chance_of, log_odds_of, verdicts

# Guesses are put in bands by confidence, at these quantiles if there are enough of them.
_QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
_SMALLEST_BAND, _FEWEST_CHECKED = 250, 50
# A band's mean score of right guesses, or of wrong ones, starts from this many of all bands'.
_BORROWED = 20
# At this misfit, an estimate and the confidence that it would correct count alike.
_HALF_TRUSTED_AT = 0.05
_LISTS_KEPT = 500
_CONFUSED_AT_LEAST, _CONFUSIONS_KEPT = 3, 6


class Sample:
    """The guesses of some calls, in order, as arrays."""

    def __init__(self, calls: Sequence[Call], weigher: Weigher) -> None:
        self.calls = calls
        self.signs: Signs = weigher.signs_in(calls)
        self.lists = [[g.confidence for g in e.guesses] for call in calls for e in call.exchanges]
        self.readings: Doubles = np.array([x for own in self.lists if own for x in readings(own)])

    def weigh(self, weigher: Weigher, calibration: Calibration) -> None:
        """Give each guess its chances."""
        priors = np.array([p for own in self.lists for p in calibration.chances(own)])
        chances = chance_of(log_odds_of(priors) + weigher.log_odds(self.signs))
        for guess, *own in zip(guesses_in(self.calls), priors, chances, strict=True):
            guess.prior, guess.chance = map(float, own)

    def kept_lists(self) -> tuple[tuple[float, ...], ...]:
        """Evenly from the sorted lists, so that few stand for all."""
        ordered, count = sorted(self.lists), min(_LISTS_KEPT, len(self.lists))
        kept = (ordered[int((n + 0.5) * len(ordered) / count)] for n in range(count))
        return tuple(tuple(max(round(p, 4), 1e-4) for p in own) for own in kept)


def calibration_of(logged: Sample, simulated: Sample, weigher: Weigher) -> Calibration:
    trust, bands = 1.0, _bands(logged, simulated, weigher, is_first=True)
    if weigher.signs_of is verdicts:
        trust = trust_at(misfit_of(logged, simulated))
        # A guess with a right value may be wrong in the rest, so these never raise a confidence.
        bands = [band._replace(share=min(band.share, band.confidence)) for band in bands]
    first = _curve(bands, trust)
    # The curve of a rival is for lists whose first guess is wrong.
    alone = Calibration(first=first)
    room = np.array([1 - alone.chances(own[:1])[0] for own in logged.lists for _ in own])
    if bands := _bands(logged, simulated, weigher, is_first=False):
        bands = [b._replace(share=b.share / max(room[b.guesses].mean(), 0.01)) for b in bands]
        return Calibration(first=first, rivals=_curve(bands, trust))
    # With no sign of their own, rivals gain nothing from what the first guess loses.
    had = sum(sum(own[1:]) for own in logged.lists)
    would_have = float(room @ np.where(logged.signs.is_first, 0, logged.readings))
    return Calibration(first=first, rivals=((1.0, round(had / max(would_have, had, 1e-9), 3)),))


def trust_at(misfit: float) -> float:
    return 1 / (1 + (misfit / _HALF_TRUSTED_AT) ** 2)


def misfit_of(logged: Sample, simulated: Sample) -> float:
    """How far the logged signs lie from any mix of right and wrong simulated first guesses.

    That is a way in which real callers differ. At 1, it is as large as what is being measured.
    """
    ours, theirs = (s.signs.is_checked & s.signs.is_first for s in (logged, simulated))
    size = 1 + max(each.signs.columns.max(initial=0) for each in (logged, simulated))
    seen, is_right = logged.signs.rates(ours, size), simulated.signs.is_right
    right, wrong = (simulated.signs.rates(theirs & own, size) for own in (is_right, ~is_right))
    gap, beyond = right - wrong, seen - wrong
    if not (ours.any() and theirs.any() and gap.any()):
        return math.inf
    unexplained = beyond @ beyond - (beyond @ gap) ** 2 / (gap @ gap)
    by_chance = seen.sum() * (1 / ours.sum() + 1 / theirs.sum())
    return float(max(unexplained - by_chance, 0) / (gap @ gap))


class _Band(NamedTuple):
    guesses: Indices
    confidence: float
    # That is right.
    share: float


def _bands(logged: Sample, simulated: Sample, weigher: Weigher, is_first: bool) -> list[_Band]:
    """In a band, the logged guesses' mean score lies between those of the right and the wrong
    simulated ones, and where it lies is the share that is right."""
    ours, theirs = (
        np.flatnonzero((each.signs.is_first == is_first) & each.signs.is_checked)
        for each in (logged, simulated)
    )
    is_right = simulated.signs.is_right[theirs]
    if len(ours) < _FEWEST_CHECKED or is_right.all() or not is_right.any():
        return []
    base = log_odds_of(is_right.mean())
    # Guesses with values may be right more often than the rest, or less.
    shift = (
        log_odds_of(simulated.signs.is_right[simulated.signs.is_first == is_first].mean()) - base
    )
    seen = chance_of(base + weigher.log_odds(logged.signs))
    scores = chance_of(base + weigher.log_odds(simulated.signs))
    bands = []
    for low, high in pairwise([0, *_edges(logged.readings[ours]), 2]):
        own = ours[(low <= logged.readings[ours]) & (logged.readings[ours] < high)]
        is_within = (low <= simulated.readings[theirs]) & (simulated.readings[theirs] < high)
        right, wrong = (
            (scores[theirs[kind & is_within]].sum() + _BORROWED * scores[theirs[kind]].mean())
            / ((kind & is_within).sum() + _BORROWED)
            for kind in (is_right, ~is_right)
        )
        share = float((seen[own].mean() - wrong) / max(right - wrong, 0.05))
        if 0 < share < 1:
            share = float(chance_of(log_odds_of(np.array(share)) + shift))
        bands.append(_Band(own, float(logged.readings[own].mean()), share))
    return bands


def _edges(confidences: Doubles) -> Doubles:
    """Each lies in a gap, since the lists that are simulated have their confidences rounded."""
    ordered, edges, start = np.sort(confidences), [], 0
    gaps = np.flatnonzero(np.diff(ordered.round(3)) > 0) + 1
    for quantile in _QUANTILES if len(gaps) else ():
        cut = gaps[np.abs(gaps - quantile * len(ordered)).argmin()]
        if min(cut - start, len(ordered) - cut) >= _SMALLEST_BAND:
            edges.append((ordered[cut - 1] + ordered[cut]) / 2)
            start = cut
    return np.array(edges)


def _curve(bands: Sequence[_Band], trust: float) -> tuple[tuple[float, float], ...]:
    """Bands are pooled until the curve never falls. With no `trust`, confidences stay."""

    def level(pool: Sequence[_Band]) -> float:
        return float(np.average([b.share for b in pool], weights=[len(b.guesses) for b in pool]))

    pools: list[list[_Band]] = []
    for band in bands:
        pools.append([band._replace(share=trust * band.share + (1 - trust) * band.confidence)])
        while len(pools) > 1 and level(pools[-2]) > level(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    points = {
        max(round(band.confidence, 4), 1e-4): round(min(max(level(pool), 0.0), 1.0), 3)
        for pool in pools
        for band in pool
    }
    return tuple(points.items()) or Calibration().first


def error_rate_of(calls: Sequence[Call]) -> float:
    """Once they have been weighed."""
    turns = [each for call in calls for each in call.exchanges]
    right = sum(each.guesses[0].prior for each in turns if not each.starts_with_null)
    return round(1 - right / len(turns), 3)


def wrong_domain_share(calls: Sequence[Call]) -> float:
    """Of the rivals of guesses that are likely right, in calls that span domains."""
    lists = [e.guesses for call in calls if "+" in call.task for e in call.exchanges if e.guesses]
    pairs = [(own[0], rival) for own in lists for rival in own[1:] if own[0].tag and rival.tag]
    elsewhere = sum(first.chance for first, rival in pairs if rival.tag != first.tag)
    return round(elsewhere / (sum(first.chance for first, _ in pairs) + 1), 3)


def confusions_in(calls: Sequence[Call], domains: Domains) -> Confusions:
    counts: dict[tuple[str, str, str, str], float] = defaultdict(float)
    for call in calls:
        for domain, slot, said, heard, weight in _mishearings(call):
            pair = [catalogue_value(domains, domain, slot, value) for value in (said, heard)]
            if pair[0] and pair[1] and pair[0] != pair[1]:
                counts[domain, slot, pair[0], pair[1]] += weight
    found: Confusions = {}
    for (domain, slot, said, heard), times in sorted(counts.items(), key=lambda each: -each[1]):
        if times >= _CONFUSED_AT_LEAST:
            own = found.setdefault(domain, {}).setdefault(slot, {}).setdefault(said, {})
            if len(own) < _CONFUSIONS_KEPT:
                own[heard] = round(times, 1)
    return found


def _mishearings(call: Call) -> Iterator[tuple[str, str, str, str, float]]:
    """A value beside another in one list, or else a value that is next put right."""
    latest: dict[tuple[str, str], tuple[str, Guess]] = {}
    for exchange in call.exchanges:
        if not exchange.guesses:
            continue
        best = max(exchange.guesses, key=lambda guess: guess.chance)
        for slot, said in best.wishes().items() if best.domain else ():
            domain = best.domain or ""
            heard = [(g.wishes().get(slot), g) for g in exchange.guesses if g.domain == domain]
            for value, other in [*heard, latest.get((domain, slot), (said, best))]:
                if value and value != said:
                    yield domain, slot, said, value, best.chance * (1 - other.chance)
            latest[domain, slot] = said, best


def catalogue_value(domains: Domains, domain: str | None, slot: str, text: str) -> str | None:
    """No other value enters a profile, so it holds nothing that a user made up or keeps private."""
    if domain not in domains or slot not in domains[domain or ""].search_slots:
        return None
    vocabulary = domains[domain or ""].slots[slot].vocabulary
    return DONTCARE if text == DONTCARE else vocabulary.find(text) if vocabulary else None
