import deapx

SOURCE = "https://raw.githubusercontent.com/srinivasav22/Graduate-Admission-Prediction/aef2c3920fa855d318a5d81e6c94337b3bbd6bbb"


class Admission(deapx.RemoteRegression):
    """Chance of admission to graduate school from 7 scores.

    From Acharya, Armaan and Antony (2019). The file's serial number is left out.
    """

    data = deapx.RemoteTable(
        "admission/Admission_Predict_Ver1.1.csv",
        f"{SOURCE}/Admission_Predict_Ver1.1.csv",
        "4d46ee6b89402ed92c37120672cef85379876ccb72ecb80f58120d7202645dc9",
        separator=",",
        drop=("Serial No.",),
    )


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Admission")
