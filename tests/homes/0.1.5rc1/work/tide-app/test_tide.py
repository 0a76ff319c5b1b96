assert 2.0 + 7 % 6 == 3.0
