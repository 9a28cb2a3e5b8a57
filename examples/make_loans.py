"""Write loans.csv: 300 made-up loans, whose chance of default follows a known logistic model."""

import csv
from pathlib import Path

import numpy as np

ROWS = 300
rng = np.random.default_rng(11)

age = rng.integers(21, 71, ROWS)
income = np.round(rng.lognormal(3.7 + 0.006 * age, 0.4), 1)  # in thousands a year
debt_ratio = np.round(rng.beta(2.5, 5, ROWS), 2)
home = rng.choice(["own", "rent", "mortgage"], ROWS, p=[0.25, 0.35, 0.4])
region = rng.choice(["north", "south", "east", "west"], ROWS)  # has no effect

log_odds = (
    -0.6 - 0.025 * income + 5 * debt_ratio - 0.02 * age + 0.9 * (home == "rent") - 0.5 * (home == "own")
)
default = np.where(rng.random(ROWS) < 1 / (1 + np.exp(-log_odds)), "yes", "no")

with Path(__file__).with_name("loans.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["default", "income", "debt_ratio", "age", "home", "region"])
    writer.writerows(zip(default, income, debt_ratio, age, home, region, strict=True))
