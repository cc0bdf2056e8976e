"""Land cover from satellite images, in 3 or 10 classes.

From Vasconcelos, Cabral, Melo, Pearson, Pereira, Cassama and Yudelman (2014), doi:10.1007/s11027-014-9551-x. Run as a
script, this file solves mcd3.
"""

import deapx

SOURCE = "https://raw.githubusercontent.com/jespb/RSJ_21/76480e15ccacf49622e44031bf8385c379a011f6"


class MCD3(deapx.RemoteClassification):
    """Land cover from 6 satellite bands: 3 classes, 322 pixels."""

    data = deapx.RemoteTable(
        "mcd3/mcd3.csv",
        f"{SOURCE}/IM/mcd3.csv",
        "fc4cbe9859b05a5ebbd499fad8f35015b1b710581de1296554e04888cb74726a",
        separator=",",
    )


class MCD10(deapx.RemoteClassification):
    """Land cover from 6 satellite bands: 10 classes, 6,798 pixels."""

    data = deapx.RemoteTable(
        "mcd10/mcd10.csv",
        f"{SOURCE}/IM/mcd10.csv",
        "bcef3560bbcbf2594fb0b26f48ce94b5cf3423a620c7f7fcb9fbb7a8d565d5a7",
        separator=",",
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:MCD3")
