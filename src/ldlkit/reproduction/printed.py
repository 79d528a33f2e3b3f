"""What the papers print, unchanged; suspected misprints are kept."""

from importlib.resources import files

import pandas as pd

SIZES = {
    "Yeast_alpha": (2465, 24, 18),
    "Yeast_cdc": (2465, 24, 15),
    "Yeast_cold": (2465, 24, 4),
    "Yeast_diau": (2465, 24, 7),
    "Yeast_dtt": (2465, 24, 4),
    "Yeast_elu": (2465, 24, 14),
    "Yeast_heat": (2465, 24, 6),
    "Yeast_spo": (2465, 24, 6),
    "Yeast_spo5": (2465, 24, 3),
    "Yeast_spoem": (2465, 24, 2),
    "Natural_Scene": (2000, 294, 9),
    "Human_Gene": (17892, 36, 68),
    "Movie": (7755, 1869, 5),
    "SJAFFE": (213, 243, 6),
    "SBU_3DFE": (2500, 243, 6),
    "M2B": (1240, 250, 5),
    "SCUT_FBP": (1500, 300, 5),
    "Emotion6": (1980, 168, 7),
    "Flickr_LDL": (11150, 168, 8),
    "Twitter_LDL": (10045, 168, 8),
}
"""Table 1 of both papers: rows, features and labels."""

LDLM_WIN_TIE_LOSS = pd.DataFrame(
    {
        "SVR": ["16/1/0", "15/2/0"],
        "SVM": ["10/7/0", "13/4/0"],
        "SA-BFGS": ["13/4/0", "11/6/0"],
        "LDL-SVR": ["11/6/0", "9/8/0"],
        "EDL-LRL": ["14/3/0", "10/7/0"],
        "LDLFs": ["10/6/0", "5/11/0"],
        "LDL4C": ["4/13/0", "1/16/0"],
    },
    index=["zero_one_loss", "error_probability"],
)
LDLM_FIRST_PLACES = {"zero_one_loss": 13, "error_probability": 10}

LDLM_ABLATION = pd.DataFrame(
    {
        "Yeast_diau": ["0.8468±0.0014", "0.8427±0.0013"],
        "Yeast_elu": ["0.9285±0.0012", "0.9260±0.0004"],
        "SJAFFE": ["0.7960±0.0250", "0.7661±0.0203"],
        "Natural_Scene": ["0.6696±0.0259", "0.6583±0.0192"],
        "SBU_3DFE": ["0.7953±0.0142", "0.7764±0.0042"],
        "M2B": ["0.5436±0.0214", "0.5400±0.0215"],
    },
    index=["SVR-rho", "LDLM (no margin)"],
).T
"""Table 4: error probability."""
LDLM_ABLATION_P = 9.8e-4

LDLSF_FRIEDMAN = {
    "sorensen": 15.0909,
    "kl": 11.3285,
    "chebyshev": 13.2131,
    "intersection": 16.0,
    "cosine": 15.8113,
}
LDLSF_CRITICAL_VALUE = 2.3593
LDLSF_ITERATIONS = {"SJAFFE": 32, "SBU_3DFE": 150}


def scores(paper: str, measure: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The means and the deviations, with a row for each data set and a column for each method."""
    with files(__package__).joinpath("printed_scores", f"{paper}.csv").open("rb") as file:
        return mean_and_std(pd.read_csv(file, index_col=[0, 1]).loc[measure])


def mean_and_std(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    def part(index: int) -> pd.DataFrame:
        return cells.map(lambda cell: float(cell.split("±")[index]), na_action="ignore")

    return part(0), part(1)
