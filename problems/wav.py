import deapx

SOURCE = "https://raw.githubusercontent.com/LuisMuDe/M3GP_Classification/58058aff135d6e1f338216991c721a4068e91911"


class WAV(deapx.RemoteClassification):
    """Noisy waveforms: 3 classes, 40 inputs.

    From Breiman, Friedman, Olshen and Stone (1984), donated by David Aha. The file is the copy that the authors of M3GP
    used.
    """

    data = deapx.RemoteTable(
        "wav/wav.txt",
        f"{SOURCE}/Data/UCI/wav.txt",
        "aa1f7815cd03a2c9acffd1e007ef869113102fe6e793e0826374fc1bd0bb1d6c",
        header=False,
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:WAV")
