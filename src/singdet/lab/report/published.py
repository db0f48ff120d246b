"""Published figures, in percent. None of them was measured here."""

# You et al. 2018, Tables 2, 3 and 6: clip accuracy at each trial's best test epoch, over ten trials.
CLIP = {
    "jamendo": {
        "mcnn": 88.2, "scnn": 91.8, "ecnn": 77.1, "sample_cnn": 82.0, "slstm": 87.7, "clstm": 90.4,
        "capsnet": 82.5, "vote5": 94.2, "vote3": 93.8, "post5_reuse": 94.3, "post3_reuse": 93.8,
        "post5_holdout": 94.3, "post3_holdout": 93.0,
        "you2021": 94.1,  # from You et al. 2021
    },
    "fma": {
        "mcnn": 83.7, "scnn": 88.2, "slstm": 84.3, "clstm": 85.8, "capsnet": 74.9,
        "vote5": 88.9, "vote3": 88.6, "post5_reuse": 88.7, "post3_reuse": 88.9,
        "post5_holdout": 89.1, "post3_holdout": 88.5,
    },
}  # fmt: skip

# Its Table 4, which is for FMA alone: mean counts of vocal clips missed and of false vocals.
FMA_ERRORS = {
    "mcnn": (463.4, 211.4),
    "scnn": (238.6, 249.4),
    "slstm": (304.8, 347.8),
    "clstm": (361.4, 227.9),
    "capsnet": (579.3, 462.3),
}
FMA_TEST_CLIPS = (1660, 2485)  # vocal, non-vocal

# Its Table 5, by training and test corpus.
CROSS = {
    ("jamendo", "fma"): {"mcnn": 76.48, "scnn": 81.69, "capsnet": 70.37},
    ("fma", "jamendo"): {"mcnn": 85.72, "scnn": 89.62, "capsnet": 73.36},
}

FUSION_RANGE = (73.0, 92.4)  # its Figure 14, on Jamendo

# Monir et al. 2022, Table 2: frame accuracy and F-measure on Jamendo. Two accuracies are from its text.
SURVEY = {
    "rocamora2007": (78.5, None), "ramona2008": (82.2, 84.3), "regnier2009": (76.8, 77.0),
    "lehner2013": (84.8, 84.6), "lehner2014": (88.2, 87.1), "dittmar2015": (88.2, 87.0),
    "lehner2015": (91.5, 90.2), "leglaive2015": (91.5, 91.0), "schluter2015": (92.3, None),
    "chen2019": (88.2, 88.9), "chen2019_720ms": (90.8, 91.2), "zhang2020": (91.6, 93.0),
    "zhang2020_cnn": (90.4, 90.3), "zhang2020_lstm": (89.5, 88.8), "zhang2020_gru": (91.0, 91.4),
    "gui2021": (88.9, 90.6),
}  # fmt: skip

# Monir et al. 2022, Table 3: frame accuracy on RWC Popular.
RWC = {
    "Mauch et al. 2011, SVM-HMM": 87.2,
    "Lehner et al. 2013, random forest": 86.8,
    "Lehner et al. 2014, engineered features": 87.5,
    "Lehner et al. 2015, LSTM": 92.3,
    "Schlüter and Grill 2015, CNN": 92.7,
    "Zhang et al. 2020, LSTM": 93.7,
    "Zhang et al. 2020, CNN": 94.0,
    "Gui et al. 2021, CNN": 88.9,
    "Zhang et al. 2020, GRU": 95.2,
    "Chen et al. 2019, GRU on 120 ms blocks": 92.1,
    "Chen et al. 2019, GRU on 720 ms blocks": 95.3,
    "Zhang et al. 2020, LRCN": 97.0,
}
