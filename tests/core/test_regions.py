import numpy as np

from xaibook.core.regions import count_regions, find_regions


def play(random, episodes):
    starts = random.uniform(-1, 1, (episodes, 4))
    return starts, random.random(episodes) < 1 / (1 + np.exp(3 * starts[:, 0] + starts[:, 1] - 1))


def test_the_intervals_cover_fresh_episodes():
    random, covered = np.random.default_rng(0), []
    starts, won = play(random, 50_000)
    for _ in range(150):
        regions = find_regions(*play(random, 150))
        assert sum(region.holds(starts[:500]) for region in regions).tolist() == [1] * 500
        counted = count_regions(regions, *play(random, 150))
        for region, counts in zip(regions, counted, strict=True):
            covered.append(counts["low"] <= won[region.holds(starts)].mean() <= counts["high"])
    assert len(covered) > 300
    assert 0.92 < np.mean(covered) < 0.98


def test_outcomes_that_never_vary_make_one_region():
    [region] = find_regions(np.random.default_rng(0).random((99, 2)), np.ones(99, bool))
    assert region.text("xy") == "anywhere"
