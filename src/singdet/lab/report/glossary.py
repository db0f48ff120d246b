"""What the names of methods and of columns mean."""

import sys

from singdet.lab.evaluation.events import WINDOW_S
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project import sections
from singdet.lab.project.planned import PlannedRun

TASKS = {"clip": "Clips: is there voice in these 2 s?", "frame": "Frames: where in the song is there voice?"}
COLUMNS = {
    "Accuracy": "The percentage that is right on test: the mean over trials, ± their standard deviation.",
    "Valid": "The accuracy on the validation split, by which methods are ranked and chosen.",
    "95% interval": "Of the accuracy, by a bootstrap over test songs, or artists if the split is by artist.",
    "p": "Of a paired permutation test against the best trained method on valid, over test songs or "
    "artists, with Holm's correction. Below 0.05, the two differ.",
    "Precision": "The percentage of what it calls vocal that is vocal.",
    "Recall": "The percentage of the vocals that it finds.",
    "F1": "The harmonic mean of precision and recall.",
    "AUC": "The area under the ROC curve, in percent. 50 is chance.",
    "Onset F": f"The F-measure of the starts of vocals, each to be found within {WINDOW_S} s.",
    "Offset F": f"The F-measure of the ends of vocals, each to be found within {WINDOW_S} s.",
    "Boundary error (s)": "The median distance from a true start or end of vocals to the nearest one found.",
    "Calibration error": "The mean gap, in points, between its probabilities and how often they come true.",
    "Trials": "How many trainings converged. One that diverged is in no mean.",
    "Vocal missed": "Vocal clips or frames that it calls non-vocal, and their share of all vocal ones.",
    "False vocal": "Non-vocal clips or frames that it calls vocal, and their share of all non-vocal ones.",
    "Frames": "Of 10 ms each.",
    "Best test epoch (the paper's way)": "The maximum of the test curve. Chosen on test, it is optimistic.",
    "Published": "From the paper. It was not measured here.",
    "Best member": "The member with the best accuracy on valid; on test, where valid cannot tell.",
    "Gain": "The ensemble's test accuracy less that of its best member, in points.",
    "Training (s)": "Of one trial, without computing songwise features.",
    "Times real time": "Its speed on one core, from samples to probabilities.",
}


def describe(run: PlannedRun) -> str:
    match run.entry:
        case sections.MajorityBaseline():
            return "Baseline: always the commoner class of the training songs."
        case sections.BundleBaseline(source=source):
            return f"Baseline: the bundle {source}, with its own threshold."
        case sections.LabelsBaseline():
            return "Baseline: another tool's label files."
        case Ensemble() as ensemble:
            members = ", ".join(ensemble.members)
            if ensemble.kind == "vote":
                return f"The {'mean probability' if ensemble.soft else 'majority vote'} of {members}."
            songs = "songs that they left out" if ensemble.uses_holdout else "their own training songs"
            return f"A classifier on the outputs of {members}, fitted on {songs}."
    if run.search:
        return f"{run.search} with tuned settings."
    if run.members:
        return f"{', '.join(run.members)}, joined and trained as one network."
    # A method's module, also a plug-in's, opens by saying what it is.
    opening = (sys.modules[type(run.entry).__module__].__doc__ or "").strip().partition("\n\n")[0]
    text = " ".join(opening.replace("`", "").split()) or f"The method {run.entry.method}."
    return f"{text} Taught by {run.teacher}." if run.teacher else text
