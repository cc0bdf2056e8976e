import deapx

SOURCE = (
    "https://raw.githubusercontent.com/stedy/Machine-Learning-with-R-datasets/ff933238d9c30da179b7e3ad4b6ca938d67efc53"
)


class Concrete(deapx.RemoteRegression):
    """Compressive strength of concrete from its mix and age.

    From I-Cheng Yeh (1998). This copy has fewer digits than the workbook at UCI.
    """

    data = deapx.RemoteTable(
        "concrete/concrete.csv",
        f"{SOURCE}/concrete.csv",
        "d7d8bd087f832935e902bcb2687667238cac3fe06799677a93ca2f46dce8db02",
        separator=",",
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Concrete")
