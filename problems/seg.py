import deapx

SOURCE = "https://raw.githubusercontent.com/LuisMuDe/M3GP_Classification/58058aff135d6e1f338216991c721a4068e91911"


class SEG(deapx.RemoteClassification):
    """Segments of outdoor images: 7 classes, 19 inputs.

    From the Vision Group at the University of Massachusetts, donated by Carla Brodley. The file is the copy that the
    authors of M3GP used. It keeps about five digits, and its third input never varies.
    """

    data = deapx.RemoteTable(
        "seg/seg.txt",
        f"{SOURCE}/Data/UCI/seg.txt",
        "8eba76ad08ac9094efc7884ddea19f577d5395f7d2b6e62ba04311f672d693e5",
        header=False,
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:SEG")
