import deapx

SOURCE = "https://raw.githubusercontent.com/LuisMuDe/M3GP_Classification/58058aff135d6e1f338216991c721a4068e91911"


class MOVL(deapx.RemoteClassification):
    """Hand movements of Brazilian sign language: 15 classes, 90 inputs.

    From Dias, Peres and Biscaro (2009). The file is the copy that the authors of M3GP used.
    """

    data = deapx.RemoteTable(
        "movl/movl.txt",
        f"{SOURCE}/Data/UCI/movl.txt",
        "c646a2be9334aabfc3a9ea62fb149ccc78c7dfeca9dcedbfb16be56812dc9bbf",
        header=False,
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:MOVL")
