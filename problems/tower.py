import deapx

SOURCE = "https://raw.githubusercontent.com/PonyGE/PonyGE2/f337171708a07e028587ac5ec3537e051691daf7"


class Tower(deapx.PresplitRegression):
    """Measurements from a distillation tower: 5 inputs, tested by extrapolation.

    From Vladislavleva, Smits and den Hertog (2009), in James McDermott's five-input split. The inputs are scaled and
    the target is not. The test rows lie outside the region of the training rows, so expect a much larger error there.
    """

    train_data = deapx.RemoteTable(
        "tower/Train.txt",
        f"{SOURCE}/datasets/Tower/Train.txt",
        "277be4f395564b1d58d394f8ab336756e7298398148fdb62ceb29e4c46079087",
    )
    test_data = deapx.RemoteTable(
        "tower/Test.txt",
        f"{SOURCE}/datasets/Tower/Test.txt",
        "99095a1045ada1158ef937c532b38f89995759507c2754eb5c28410862f5e4f2",
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Tower")
