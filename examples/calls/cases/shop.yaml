cases:
  - {id: slug.plain, call: slug, args: ["Green Tea, 100 g"]}
  - {id: slug.accents, call: slug, args: [Crème brûlée]}
  - {id: bill.uneven, call: split_bill, args: [1000, 3]}
  - {id: bill.nobody, call: split_bill, args: [1000, 0]}
  - {id: price.half, call: whole_price, args: [2.5]}
  - {id: cheapest, call: cheapest, args: [[30, 4, 12], 2]}
  - {id: tags, call: tags, args: [tea green tea]}
  - id: cart
    steps:
      - {call: Cart, keep: cart}
      - {call: cart.add, args: [250]}
      - {call: cart.add, args: [120], kwargs: {quantity: 3}}
      - {call: cart.total}
