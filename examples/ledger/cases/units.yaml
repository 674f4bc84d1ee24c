cases:
  - id: feet-to-metres
    argv: [10, ft, m]
    symbols: ["function:main", "function:convert", "unit:ft", "unit:m"]
    tests: [ConvertTests.test_feet_to_metres]

  - id: miles-to-kilometres
    argv: [--digits, 3, 26.2, mi, km]
    symbols: ["function:convert", "unit:mi", "unit:km"]

  - id: thousands
    argv: [2, mi, ft]
    symbols: ["function:format_amount"]
    tests: [FormatTests]
    expected_fail: the port does not group thousands yet
