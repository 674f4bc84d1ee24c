// The port, with three slips that are easy to make.

exports.slug = (title) => (title.toLowerCase().match(/\w+/g) ?? []).join("-");

exports.splitBill = (cents, people) => {
  if (people < 1) throw new RangeError("people must be at least 1");
  return [Math.floor(cents / people), cents % people];
};

exports.wholePrice = (price) => Math.round(price);

exports.cheapest = (prices, count) => prices.sort((a, b) => a - b).slice(0, count);

exports.tags = (text) => new Set(text.match(/\S+/g));

exports.Cart = class {
  lines = [];

  add(price, { quantity = 1 } = {}) {
    return this.lines.push(price * quantity);
  }

  total() {
    return this.lines.reduce((sum, line) => sum + line, 0);
  }
};
