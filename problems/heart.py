import deapx

SOURCE = "https://raw.githubusercontent.com/LuisMuDe/M3GP_Classification/58058aff135d6e1f338216991c721a4068e91911"


class Heart(deapx.RemoteClassification):
    """Heart disease or none, from 13 clinical findings.

    From the Statlog project, after Robert Detrano's Cleveland data. The file is the copy that the authors of M3GP used.
    Its tenth input, oldpeak, has lost its decimal point, so that 2.4 reads 24. That is left as it is, to keep results
    comparable with theirs.
    """

    data = deapx.RemoteTable(
        "heart/heart.txt",
        f"{SOURCE}/Data/UCI/heart.txt",
        "d1c83d3b34c3f76464f43d2fb62abb71101cbc70baa6773f07cb4e277ae15f69",
        header=False,
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Heart")
