"""The original: a little arithmetic for a shop."""

import re


def slug(title):
    return "-".join(re.findall(r"\w+", title.lower()))


def split_bill(cents, people):
    if people < 1:
        raise ValueError("nobody to pay")
    return divmod(cents, people)


def whole_price(price):
    return round(price)


def cheapest(prices, count):
    return sorted(prices)[:count]


def tags(text):
    return set(text.split())


class Cart:
    def __init__(self):
        self.lines = []

    def add(self, price, quantity=1):
        self.lines.append(price * quantity)
        return len(self.lines)

    def total(self):
        return float(sum(self.lines))
