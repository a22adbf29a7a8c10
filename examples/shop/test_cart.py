import unittest

from cart import subtotal, total


class CartTest(unittest.TestCase):
    def test_subtotal(self):
        self.assertEqual(subtotal([(3, 2), (4, 1)]), 10)

    def test_total(self):
        self.assertEqual(total([(3, 2), (4, 1)], shipping=5), 15)
