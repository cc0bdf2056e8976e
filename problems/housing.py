import deapx

SOURCE = "https://raw.githubusercontent.com/PonyGE/PonyGE2/f337171708a07e028587ac5ec3537e051691daf7"


class Housing(deapx.PresplitRegression):
    """Boston house prices: 13 inputs, with a fixed split.

    From Harrison and Rubinfeld (1978), by way of Luís Torgo's copy and PonyGE2's split. The column B is derived from
    race. The set is here to repeat published experiments: do not use it to value homes.
    """

    train_data = deapx.RemoteTable(
        "housing/Train.csv",
        f"{SOURCE}/datasets/Housing/Train.csv",
        "24070543f610db41e79901d8952c625133350322b53505c52590717e5fe2f423",
        separator=",",
    )
    test_data = deapx.RemoteTable(
        "housing/Test.csv",
        f"{SOURCE}/datasets/Housing/Test.csv",
        "1ab4469f8ba6be27b40fe4983685b1b0fa098256a5ad0894a4ccc9e16431c283",
        separator=",",
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Housing")
