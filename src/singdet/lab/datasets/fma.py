"""The FMA clips of You et al. 2018, laid out as `clips` describes."""

from singdet.lab.datasets.clips import read as read

CREDIT = "FMA clips (You et al. 2018), from the Free Music Archive (Defferrard et al. 2017)"
SYNTHETIC = False
