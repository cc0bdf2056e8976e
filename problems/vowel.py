import deapx

SOURCE = "https://raw.githubusercontent.com/LuisMuDe/M3GP_Classification/58058aff135d6e1f338216991c721a4068e91911"


class Vowel(deapx.RemoteClassification):
    """Spoken vowels: 11 classes, 13 inputs.

    From David Deterding, in Peter Turney's version. The file is the copy that the authors of M3GP used. The first three
    inputs are no measurements: they give the original split, the speaker and the speaker's sex.
    """

    data = deapx.RemoteTable(
        "vowel/vowel.txt",
        f"{SOURCE}/Data/UCI/vowel.txt",
        "c2b7eed4bc05186991540129fc77d9e1e52b96301a062e184fc257e03c42bb47",
        header=False,
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Vowel")
