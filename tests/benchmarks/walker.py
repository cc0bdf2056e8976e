"""The ant's oracle in the tests, and DEAP's simulator in the benchmarks."""


class Walker:
    """An ant in plain Python."""

    def __init__(self, trail):
        self.food, self.size, self.steps = set(trail.pellets), trail.size, trail.steps
        self.row = self.column = self.down = self.eaten = 0
        self.across = 1

    def left(self):
        self.steps -= 1
        self.down, self.across = -self.across, self.down

    def right(self):
        self.steps -= 1
        self.down, self.across = self.across, -self.down

    def move(self):
        self.steps -= 1
        self.row, self.column = cell = (self.row + self.down) % self.size, (self.column + self.across) % self.size
        if self.steps >= 0 and cell in self.food:
            self.food.remove(cell)
            self.eaten += 1

    def food_ahead(self):
        return ((self.row + self.down) % self.size, (self.column + self.across) % self.size) in self.food
