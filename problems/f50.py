import deapx

SOURCE = "https://raw.githubusercontent.com/lspector/Clojush/e2c9d8c830715f7d1e644f6205c192b9e5ceead2"


class F50(deapx.RemoteRegression):
    """Oral bioavailability of drugs from 241 molecular descriptors.

    From Archetti, Lanzeni, Messina and Vanneschi (2007) and Silva and Vanneschi (2009). There are 359 rows. The 252
    that Batista, Rodrigues and Silva (2019) list are probably the training rows alone.
    """

    data = deapx.RemoteTable(
        "f50/bioavailability.txt",
        f"{SOURCE}/src/clojush/problems/regression/data/bioavailability.txt",
        "dfc98cc57337661641fd43f810e1218b8d946b16b86d7250b0e0466855c674a1",
        header=False,
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:F50")
