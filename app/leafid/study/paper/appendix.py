"""The page that repeats the study of Carranza-Rojas and Mata-Montero (2016)."""

from collections.abc import Sequence

import pandas as pd

from leafid.study.evaluate.trials import Study
from leafid.study.paper import algorithms, species_models
from leafid.study.report.page import Appendix, Block, Section

FILE = "carranza-rojas-2016.html"
TITLE = "The study of Carranza-Rojas and Mata-Montero (2016)"


def paper_page(study: Study, accuracies: pd.DataFrame, timing: Sequence[Block], subtitle: str) -> Appendix:
    sections = [
        Section(
            "Algorithms",
            "The numbers of tables and figures are those of “Combining Leaf Shape and Texture for Costa "
            "Rican Plant Species Identification”. HCoS describes the outline, in leafid's own form. "
            f"Here it is fused with the texture {study.texture}. What Carranza-Rojas and Mata-Montero call "
            "LBPV is LBP here.",
            [*algorithms.accuracy_blocks(study, accuracies), *algorithms.proportion_tests(study)],
        ),
        Section(
            "Models per species",
            "A general linear model of each species' accuracy, over five algorithms, noise and k. "
            "Carranza-Rojas and Mata-Montero do not give their models' terms; this has main effects only.",
            species_models.linear_models(study),
        ),
        Section("Best weight", "", species_models.best_weights(study)),
        Section("Time", "", timing),
    ]
    return Appendix(FILE, TITLE, subtitle, sections)
