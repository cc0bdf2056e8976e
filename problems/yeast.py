import deapx

SOURCE = "https://raw.githubusercontent.com/LuisMuDe/M3GP_Classification/58058aff135d6e1f338216991c721a4068e91911"


class Yeast(deapx.RemoteClassification):
    """Where in a yeast cell a protein sits: 10 classes, 8 inputs.

    From Kenta Nakai, donated by Paul Horton. The file is the copy that the authors of M3GP used. The rarest class has
    only five rows.
    """

    data = deapx.RemoteTable(
        "yeast/yeast.txt",
        f"{SOURCE}/Data/UCI/yeast.txt",
        "cf84f06cb4a9710b934b3db8a45703e404a4efe84257ea41a9d433ab95489405",
        header=False,
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Yeast")
