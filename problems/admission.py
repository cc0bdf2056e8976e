"""Chance of admission to graduate school from 7 scores.

From Acharya, Armaan and Antony (2019). The file's serial number is left out.
"""

import deapx

SOURCE = "https://raw.githubusercontent.com/srinivasav22/Graduate-Admission-Prediction/aef2c3920fa855d318a5d81e6c94337b3bbd6bbb"


class Admission(deapx.RemoteRegression):
    """Chance of admission to graduate school from 7 scores."""

    data = deapx.RemoteTable(
        "admission/Admission_Predict_Ver1.1.csv",
        f"{SOURCE}/Admission_Predict_Ver1.1.csv",
        "4d46ee6b89402ed92c37120672cef85379876ccb72ecb80f58120d7202645dc9",
        separator=",",
        drop=("Serial No.",),
    )


@deapx.hookimpl
def deapx_register(registry: deapx.Registry) -> None:
    registry.add_problem("admission", Admission)


if __name__ == "__main__":
    deapx.main("run", "admission")
