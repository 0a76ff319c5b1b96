def height(hour):
    return 2.0 + hour % 6
