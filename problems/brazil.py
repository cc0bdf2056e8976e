import deapx

SOURCE = "https://raw.githubusercontent.com/jespb/RSJ_21/76480e15ccacf49622e44031bf8385c379a011f6"


class Brazil(deapx.RemoteClassification):
    """Burnt or unburnt land in Brazil, from 7 bands of Landsat 8.

    From Cabral, Silva, Silva, Vanneschi and Vasconcelos (2018), doi:10.1016/j.isprsjprs.2018.05.007.
    """

    data = deapx.RemoteTable(
        "brazil/brazil2.csv",
        f"{SOURCE}/Br2/brazil2.csv",
        "ff8c7cfc4ff22775b0e96744d3fdedb93680a0c80ce3e52d287e3c1a28d9d483",
        separator=",",
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Brazil")
