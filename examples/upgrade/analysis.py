"""A shop's monthly figures, written for pandas 1.5 and numpy 1."""

import numpy as np
import pandas as pd


def load(path):
    orders = pd.read_csv(path, parse_dates=["day"])
    orders["revenue"] = orders["units"] * orders["price"]
    return orders


def by_region(orders):
    return orders.pivot_table(index="region", columns="product", values="revenue", aggfunc="sum", fill_value=0)


def averages(orders):
    return orders.groupby("region").mean()


def best_sellers(orders):
    return orders["product"].value_counts()


def weekly(orders):
    return orders.set_index("day")["revenue"].resample("W").sum().round(2)


def spread(orders):
    return np.percentile(orders["revenue"].dropna(), [25, 50, 75])


def product_codes(orders):
    return orders["product"].str.replace(r"\W+", "-").unique()


def boxes_needed(orders, per_box=12):
    units = orders["units"].to_numpy(dtype=np.uint8)
    return (units.max() + per_box - 1) // per_box
