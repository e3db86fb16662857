"""What a fit returns: frozen records that also apply the fit to new series.

Each method's own result is in its file under `methods/`.
"""

from shapeclust.results.centres import Centres
from shapeclust.results.labelled import Assignment
from shapeclust.results.partition import PartitionResult
from shapeclust.results.result import Result

__all__ = ["Assignment", "Centres", "PartitionResult", "Result"]
