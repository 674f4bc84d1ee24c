import unittest

import units


class ConvertTests(unittest.TestCase):
    def test_feet_to_metres(self):
        self.assertAlmostEqual(units.convert(10, "ft", "m"), 3.048)

    def test_a_unit_to_itself(self):
        for unit in units.METRES:
            self.assertEqual(units.convert(1, unit, unit), 1)


class FormatTests(unittest.TestCase):
    def test_thousands(self):
        self.assertEqual(units.format_amount(1500, 0), "1,500")
