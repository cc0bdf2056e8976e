import deapx

SOURCE = "https://raw.githubusercontent.com/PonyGE/PonyGE2/f337171708a07e028587ac5ec3537e051691daf7"


class Dow(deapx.PresplitRegression):
    """Dow Chemical's process data: 57 inputs, with a fixed split.

    Credited to Arthur Kordon of Dow Chemical, for the symbolic regression competition at EvoStar 2010. The 747 training
    and 319 test rows are PonyGE2's.
    """

    train_data = deapx.RemoteTable(
        "dow/Train.csv",
        f"{SOURCE}/datasets/Dow/Train.csv",
        "0a48b45868c807993dfda93c904fa120dd33d68e1348c4477736ad8269999825",
    )
    test_data = deapx.RemoteTable(
        "dow/Test.csv",
        f"{SOURCE}/datasets/Dow/Test.csv",
        "c09fd64a9c0f1b580922080b430268b51bd7c2e5af62fdd896e5592c92466154",
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Dow")
