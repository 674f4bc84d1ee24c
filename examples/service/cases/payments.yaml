cases:
  - id: pay-and-read
    steps:
      - {http: GET /payments/1}
      - {http: POST /login, json: {name: ann, password: a-guess}}
      - {http: POST /login, json: {name: ann, password: ann-secret}}
      - {http: POST /payments, json: {to: bakery, amount: 12.5}, capture: {payment: $.id}}
      - {http: "GET /payments/{payment}"}

  - id: remember-me
    http: POST /login
    json: {name: ann, password: ann-secret, remember: true}

  - id: anothers-payment
    steps:
      - {http: POST /login, json: {name: ann, password: ann-secret}, as: ann}
      - {http: POST /login, json: {name: bob, password: bob-secret}, as: bob}
      - {http: POST /payments, json: {to: doctor, amount: 80.5}, as: ann, capture: {link: {header: Location}}}
      - {http: "GET {link}", as: bob}

  - id: odd-cents
    steps:
      - {http: POST /login, json: {name: ann, password: ann-secret}}
      - {http: POST /payments, json: {to: bookshop, amount: 19.99}}
